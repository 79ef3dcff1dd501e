package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/export"
	"github.com/coppice/coppice/internal/base/files"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client"
)

// exporting is one run of export.
type exporting struct {
	*app
	client *client.Client
	filter *events.Filter
	worlds []*events.WorldInfo
	// cursor says where each world starts, and moves on as it is written.
	cursor *export.Cursor
	rows   int
	// voidFrom has, for each world that was restored, the seq from which earlier exports' rows are void.
	voidFrom map[string]uint64
}

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write history, or a state, as flat rows: Parquet, CSV or JSON Lines",
		Long: "Write history as flat rows, in the format of the file's extension: .parquet, .csv or .jsonl.\n" +
			"With --state, write a row for every instance and actor instead.\n\n" + filterHelp + "\n" + momentHelp,
		Example: `  coppice export --world demo --out demo.parquet
  coppice export --all-worlds --cursor nightly.cursor --out 2030-01-31.parquet
  coppice export --world demo --type instance_removed --since "1d ago" --out - --format csv
  coppice export --state --all-worlds --at 2030-01-30 --at 2030-01-31 --out trees.parquet`,
	}
	var world worldName
	flags := cmd.Flags()
	flags.Var(&world, "world", "the world")
	all := flags.Bool("all-worlds", false, "every world")
	out := flags.String("out", "", "the `FILE` to write, or - for standard output (required)")
	formatName := flags.String("format", "", "parquet, csv or jsonl, if the file's name doesn't say")
	force := flags.Bool("force", false, "replace the file if it exists")
	after := flags.Uint64("after", 0, "start after this `SEQ`")
	cursorPath := flags.String("cursor", "", "start where the last export with this cursor `FILE` ended, and update it")
	asJSON, picking := jsonFlag(cmd), a.filterFlags(cmd)
	state := stateFlags(cmd, picking.dates)
	_ = cmd.MarkFlagRequired("out") // It fails only for a flag that doesn't exist.
	cmd.MarkFlagsOneRequired("world", "all-worlds")
	cmd.MarkFlagsMutuallyExclusive("world", "all-worlds")
	cmd.MarkFlagsMutuallyExclusive("after", "all-worlds")
	cmd.MarkFlagsMutuallyExclusive("after", "cursor")
	line := watchCommandLine(cmd, takes(), picking.names...)

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		a.remarkOnVariables(line, picking)
		e := exporting{app: a, cursor: &export.Cursor{Worlds: map[string]uint64{string(world): *after}}}
		if e.filter, err = picking.filter(); err != nil {
			return err
		}
		if *out == "-" {
			*formatName = cmp.Or(*formatName, "jsonl")
		}
		*formatName = strings.ToLower(cmp.Or(*formatName, strings.TrimPrefix(filepath.Ext(*out), ".")))
		format, err := export.Events.FormatNamed(*formatName)
		if err != nil {
			return program.Usagef("--out %s: %w, as its extension or with --format", *out, err)
		}
		write := func(to io.Writer) error { return e.write(cmd.Context(), format(to)) }
		if err := state.read(e.filter, *all); err != nil {
			return err
		}
		if state.isOn {
			write = func(to io.Writer) error { return e.writeStates(cmd.Context(), state, *formatName, to) }
		}
		if *cursorPath != "" {
			if filepath.Clean(*cursorPath) == filepath.Clean(*out) {
				return program.Usagef("--cursor and --out name one file; give each its own")
			}
			if e.cursor, err = export.ReadCursor(*cursorPath); err != nil {
				return err
			}
		}
		if err := e.findWorlds(cmd.Context(), string(world), *all); err != nil {
			return err
		}
		err = a.writeFile(*out, 0o666, *force, write)
		if err == nil && *cursorPath != "" {
			if err = e.cursor.Save(*cursorPath); err != nil {
				err = fmt.Errorf("%s is whole, but the next export will repeat its rows: %w", *out, err)
			}
		}
		if err != nil {
			return err
		}
		return e.report(*out, *asJSON)
	}
	return cmd
}

// writeFile has fill write a file that appears only once it is whole or, for "-", standard output.
func (a *app) writeFile(path string, mode fs.FileMode, replace bool, fill func(io.Writer) error) error {
	if path == "-" {
		return errors.Join(fill(a.results), a.flush())
	}
	err := files.Write(path, mode, replace, func(file *os.File) error { return fill(file) })
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists; name another file, or replace it with --force", path)
	}
	return err
}

func (e *exporting) findWorlds(ctx context.Context, world string, all bool) (err error) {
	if e.client, err = e.connectForLong(ctx, cmp.Or(world, bus.NoWorld)); err != nil {
		return err
	}
	if all {
		list, err := e.client.Worlds(ctx, new(events.WorldsRequest))
		e.worlds = list.GetWorlds()
		return err
	}
	now, err := head(ctx, e.client, world)
	e.worlds = []*events.WorldInfo{{World: world, Seq: now.GetSeq()}}
	return err
}

func (e *exporting) write(ctx context.Context, to export.Writer[*events.Row]) error {
	var total uint64
	for _, w := range e.worlds {
		total += w.Seq - min(e.cursor.Worlds[w.World], w.Seq)
	}
	advance, done := e.progress("exporting", int64(total))
	defer done()
	var unfit []error
	for _, w := range e.worlds {
		// Of many worlds, some may lack the filter's area, or be younger than its end.
		if err := e.writeWorld(ctx, w.World, to, advance); client.HasCode(err, events.NotFound) {
			unfit = append(unfit, err)
		} else if err != nil {
			return err
		}
	}
	if len(unfit) > 0 && len(unfit) == len(e.worlds) {
		return unfit[0]
	} else if len(unfit) > 0 {
		e.warnf("%s left out, the first for this: %v", count(len(unfit), "world"), unfit[0])
	}
	return to.Close()
}

func (e *exporting) writeWorld(ctx context.Context, world string, to export.Writer[*events.Row], advance func(int)) error {
	e.warnOfWrongBounds(ctx, e.client, world, e.filter)
	request := &events.RowsRequest{Filter: e.filter, After: e.cursor.Worlds[world], Lineage: e.cursor.LineageOf(world)}
	for {
		var page events.RowPage
		if err := e.client.Call(ctx, world, "rows", request, &page); err != nil {
			return err
		}
		// Of many worlds, most have never seen any one name.
		if len(e.worlds) > 1 {
			page.Warnings = withoutIssues(page.Warnings, events.UnknownName)
		}
		e.warnOfFilter(page.Warnings)
		e.followLineage(world, &page)
		if err := to.Write(page.Rows); err != nil {
			return err
		}
		advance(int(page.Reached - e.cursor.Worlds[world]))
		e.rows, e.cursor.Worlds[world] = e.rows+len(page.Rows), page.Reached
		if request.Page = page.Next; request.Page == "" {
			return nil
		}
	}
}

func (e *exporting) report(path string, asJSON bool) error {
	what := count(e.rows, "row") + " of " + count(len(e.worlds), "world")
	switch {
	case path == "-":
		e.remarkf("exported %s", what)
	case asJSON:
		delete(e.cursor.Worlds, "")
		return e.printSummary(struct {
			File     string            `json:"file"`
			Rows     int               `json:"rows"`
			Through  map[string]uint64 `json:"through"`
			VoidFrom map[string]uint64 `json:"void_from,omitempty"`
		}{path, e.rows, e.cursor.Worlds, e.voidFrom})
	default:
		e.printf("wrote %s to %s", what, path)
	}
	return nil
}
