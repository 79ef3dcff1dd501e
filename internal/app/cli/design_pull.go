package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/wire/codec"
)

var designFormats = []string{"json", "csv", "tsv"}

func (a *app) pullCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pull",
		Short: "Get a world's designs back",
		Long: `Get a world's designs back, in centimetres with z up. Pushing them again gives
the same hashes.

--out is a file if it ends in .json, .csv or .tsv, and otherwise a new or empty
folder. Without it, one level goes to standard output.`,
		Example: `  coppice design pull --world demo --level Forest --out forest.csv
  coppice design pull --world demo --out maps/`,
	}
	world := requireWorld(cmd)
	level := cmd.Flags().String("level", "", "only this `LEVEL`")
	out := cmd.Flags().String("out", "", "the file or folder, as a `PATH`")
	format := cmd.Flags().String("format", "json", "the `FORMAT` of standard output, or of a folder's files: json, csv or tsv")
	prefix := cmd.Flags().String("prefix", "", "`TEXT` that the levels' names start with and a folder's paths leave out")
	cmd.Flags().Bool("json", false, "the same as --format json")
	cmd.MarkFlagsMutuallyExclusive("json", "format")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !slices.Contains(designFormats, *format) {
			return program.Usagef("%q is not a format: use json, csv or tsv", *format)
		}
		ctx := cmd.Context()
		c, err := a.connectForLong(ctx, *world)
		if err != nil {
			return err
		}
		source := designSource{c, *world}
		hashes, err := source.levels(ctx, *level)
		if err != nil {
			return err
		}
		toFile := slices.Contains(designFormats, strings.ToLower(strings.TrimPrefix(filepath.Ext(*out), ".")))
		if *out != "" && !toFile {
			return a.pullFolder(ctx, source, hashes, folderLayout{*out, *prefix, "." + *format})
		}
		levels := slices.Sorted(maps.Keys(hashes))
		if len(levels) > 1 {
			return program.Usagef("give --level, or a folder as --out: %s has the levels %s", *world, someOf(levels))
		}
		if toFile {
			return source.save(ctx, hashes[levels[0]], *out, os.O_TRUNC)
		}
		text, err := source.text(ctx, hashes[levels[0]], "."+*format)
		if err == nil {
			_, err = a.results.Write(text)
		}
		return err
	}
	return cmd
}

type folderLayout struct{ folder, prefix, extension string }

// paths refuses a level that a push of the folder would give another name.
func (l folderLayout) paths(levels []string) (map[string]string, error) {
	paths := map[string]string{}
	for _, level := range levels {
		name, hasPrefix := strings.CutPrefix(level, l.prefix)
		path, ok := importer.PathInFolder(name)
		if !hasPrefix || !ok {
			return nil, fmt.Errorf("level %q can't be a path in a folder; give what all levels start with as --prefix, or pull it to a file with --level", level)
		}
		paths[level] = filepath.Join(l.folder, path+l.extension)
	}
	return paths, nil
}

func (a *app) pullFolder(ctx context.Context, source designSource, hashes map[string]string, layout folderLayout) error {
	if entries, _ := os.ReadDir(layout.folder); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; give a new folder, so that it holds these levels and no others", layout.folder)
	}
	paths, err := layout.paths(slices.Sorted(maps.Keys(hashes)))
	if err != nil {
		return err
	}
	advance, done := a.progress("pulling", int64(len(paths)))
	defer done()
	pullers, ctx := errgroup.WithContext(ctx)
	pullers.SetLimit(inFlight)
	for level, path := range paths {
		pullers.Go(func() error {
			defer advance(1)
			// Where the disk ignores letter case, two levels may claim one file.
			if err := source.save(ctx, hashes[level], path, os.O_EXCL); err != nil {
				return fmt.Errorf("level %s: %w; %s is incomplete", word(level), err, layout.folder)
			}
			return nil
		})
	}
	if err := pullers.Wait(); err != nil {
		return err
	}
	a.printf("pulled %s into %s", count(len(paths), "level"), layout.folder)
	return nil
}

// designSource fetches what a world is bound to.
type designSource struct {
	client *client.Client
	world  string
}

// levels returns the hash of each level's design, or of only that level's.
func (s designSource) levels(ctx context.Context, only string) (map[string]string, error) {
	now, err := head(ctx, s.client, s.world)
	if err != nil {
		return nil, err
	}
	hashes := map[string]string{}
	if now.Design != "" {
		if err := s.manifest(ctx, now.Design, hashes); err != nil {
			return nil, err
		}
	}
	switch {
	case len(hashes) == 0:
		return nil, fmt.Errorf("%s has no designs; give it one with design push", s.world)
	case only == "":
		return hashes, nil
	case hashes[only] == "":
		return nil, fmt.Errorf("%s has no design for level %q, only for %s", s.world, only, someOf(slices.Sorted(maps.Keys(hashes))))
	}
	return map[string]string{only: hashes[only]}, nil
}

func (s designSource) manifest(ctx context.Context, hash string, into map[string]string) error {
	var manifest events.Manifest
	if err := s.fetch(ctx, hash, &manifest); err != nil {
		return err
	}
	for _, part := range manifest.Parts {
		if err := s.manifest(ctx, part, into); err != nil {
			return err
		}
	}
	maps.Copy(into, manifest.Levels)
	return nil
}

func (s designSource) design(ctx context.Context, hash string) (*events.Design, error) {
	design := new(events.Design)
	if err := s.fetch(ctx, hash, design); err != nil || len(design.Parts) == 0 {
		return design, err
	}
	pages := []*events.Design{design}
	for _, part := range design.Parts {
		page, err := s.design(ctx, part)
		if err != nil {
			return nil, err
		}
		pages = append(pages, page)
	}
	design.Parts = nil
	return codec.JoinDesign(pages)
}

func (s designSource) bytes(ctx context.Context, hash string) ([]byte, error) {
	data, _, err := s.client.Fetch(ctx, s.world, &events.FetchRequest{What: &events.FetchRequest_Hash{Hash: hash}})
	return data, err
}

func (s designSource) fetch(ctx context.Context, hash string, into codec.Message) error {
	data, err := s.bytes(ctx, hash)
	if err != nil {
		return err
	}
	return into.UnmarshalVT(data)
}

// text returns a design in the format of name's extension.
func (s designSource) text(ctx context.Context, hash, name string) ([]byte, error) {
	design, err := s.design(ctx, hash)
	if err != nil {
		return nil, err
	}
	return importer.MarshalDesign(name, design)
}

// save writes a design to a file. ifExists is os.O_TRUNC or os.O_EXCL.
func (s designSource) save(ctx context.Context, hash, path string, ifExists int) error {
	text, err := s.text(ctx, hash, path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|ifExists, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}
