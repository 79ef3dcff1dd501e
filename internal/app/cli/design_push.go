package cli

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/wire/codec"
)

// inFlight is how many levels travel at once: enough to share the service's commits.
const inFlight = 32

func (a *app) pushCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "push FILE|FOLDER",
		Short: "Give a level its design, or many levels theirs in one step",
		Long: `Give a level its design from a JSON file, a table, a glTF file or a Godot scene
(- is standard input).

A folder gives a level to each .json, .csv, .tsv, .gltf, .glb and .tscn file in
and below it, named by the file's path without the extension. Every file is
checked first, and a world changes in one step or not at all.`,
		Example: `  coppice design push forest.csv --world demo --level Forest --map x=East,y=North --mesh SM_Pine --unit m
  coppice design push maps/ --world eu --world us --rename mesh:SM_Pine=SM_Fir
  coppice design push maps/ --world eu --dry-run
  coppice design push cells/ --world eu --in-map Isle --regrid --max-loss 0
  coppice design push maps/ --no-bind`,
		Args: takes("a file or folder"),
	}
	var reading readFlags
	var binding bindFlags
	reading.addTo(cmd)
	reading.addRenamesTo(cmd)
	cmd.MarkFlagsMutuallyExclusive("level", "prefix")
	binding.addTo(cmd)
	noBind := cmd.Flags().Bool("no-bind", false, "only stage the designs, and print the hash for design bind")
	cmd.MarkFlagsMutuallyExclusive("no-bind", "all-worlds")
	cmd.MarkFlagsMutuallyExclusive("no-bind", "replace")
	cmd.MarkFlagsMutuallyExclusive("no-bind", "dry-run")
	cmd.MarkFlagsMutuallyExclusive("no-bind", "max-loss")
	regrid := cmd.Flags().Bool("regrid", false, "the folder is a map cut into other cells: let every change follow its place")
	asJSON := jsonFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if err := binding.check(!*noBind); err != nil {
			return err
		}
		if binding.replace && !isFolder(args[0]) {
			return program.Usagef("--replace is for a folder: with one file it would take the design from every other level")
		}
		u, err := a.readUpdate(ctx, args[0], &reading)
		if err != nil {
			return err
		}
		if *regrid {
			err = u.addRegrids()
		}
		switch {
		case err != nil:
		case binding.dryRun:
			return a.dryRun(ctx, &binding, u, "", *asJSON)
		case !*noBind:
			err = a.warnBeforeBinding(ctx, &binding, u, "")
		}
		if err != nil {
			return err
		}
		summary, err := a.send(ctx, u, &binding, *noBind)
		if summary == nil {
			return err
		}
		switch {
		case *asJSON:
			return cmp.Or(err, a.printSummary(summary))
		case *noBind:
			a.remarkf("staged %s with %s", count(summary.Levels, "level"), count(summary.Instances, "instance"))
			a.printf("%s", summary.Manifest)
		case u.level != "":
			a.printf("%s: %s, design %s", word(u.level), count(summary.Instances, "instance"), summary.Design)
		default:
			a.printf("%s, %s, manifest %s", count(summary.Levels, "level"), count(summary.Instances, "instance"), summary.Manifest)
		}
		a.printBound(summary.Worlds)
		return err
	}
	return cmd
}

// pushSummary has the hash of one file's design, or of a manifest, or of both.
type pushSummary struct {
	Levels    int     `json:"levels"`
	Instances int     `json:"instances"`
	Design    string  `json:"design,omitempty"`
	Manifest  string  `json:"manifest,omitempty"`
	Worlds    []bound `json:"worlds,omitempty"`
}

// send stages an update and then binds it. If some worlds couldn't be bound, it
// returns both the summary and an error.
func (a *app) send(ctx context.Context, u *update, binding *bindFlags, onlyStage bool) (*pushSummary, error) {
	c, err := a.connectForLong(ctx, binding.address())
	if err != nil {
		return nil, err
	}
	summary := &pushSummary{Levels: len(u.designs)}
	for _, design := range u.designs {
		summary.Instances += codec.CountInstances(design)
	}
	hashes, err := a.stage(ctx, c, binding.address(), u.designs, summary.Instances)
	if err == nil && (u.level == "" || onlyStage) {
		summary.Manifest, err = c.StageManifest(ctx, binding.address(), &events.Manifest{Levels: hashes, Renames: u.renames})
	}
	if err != nil {
		return nil, fmt.Errorf("%w; no world has changed", err)
	}
	summary.Design = hashes[u.level]
	if onlyStage {
		return summary, a.keep(ctx, c, binding.address(), summary.Manifest)
	}
	event := binding.event(summary.Manifest)
	if u.level != "" {
		event = &events.Event{Level: u.level, Body: &events.Event_DesignSet{
			DesignSet: &events.DesignSet{Staged: summary.Design, Renames: u.renames},
		}}
	}
	if summary.Worlds, err = a.bind(ctx, c, binding, event); len(summary.Worlds) == 0 {
		return nil, err
	}
	return summary, err
}

// stage returns the hash of each level's design.
func (a *app) stage(ctx context.Context, c *client.Client, world string, designs map[string]*events.Design, instances int) (map[string]string, error) {
	advance, done := a.progress("sending", int64(instances))
	defer done()
	var mu sync.Mutex
	hashes := make(map[string]string, len(designs))
	senders, ctx := errgroup.WithContext(ctx)
	senders.SetLimit(inFlight)
	for level, design := range designs {
		senders.Go(func() error {
			hash, err := c.StageDesign(ctx, world, design, advance)
			if err != nil {
				return fmt.Errorf("level %s: %w", word(level), err)
			}
			mu.Lock()
			defer mu.Unlock()
			hashes[level] = hash
			return nil
		})
	}
	return hashes, senders.Wait()
}
