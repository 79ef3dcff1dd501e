package cli

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/storage/repair"
)

func (a *app) worldCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "world",
		Short: "Export, import, delete or make again one world",
		Example: `  coppice world export bug-812.world --world demo
  coppice world import bug-812.world --world bug-812`,
	}
	cmd.AddCommand(a.worldExportCommand(), a.worldImportCommand(), a.worldDeleteCommand(), a.worldCreateCommand())
	return cmd
}

func (a *app) worldExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export FILE",
		Short:   "Write a world's history, slots and designs to a file",
		Example: "  coppice world export bug-812.world --world demo",
		Args:    takes("FILE"),
	}
	world, asJSON, force := requireWorld(cmd), jsonFlag(cmd), cmd.Flags().Bool("force", false, "replace the file if it exists")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.backup(cmd.Context(), *world, args[0], nil, *force, *asJSON)
	}
	return cmd
}

func (a *app) worldImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "import FILE",
		Short:   "Make a world from an exported one",
		Example: "  coppice world import bug-812.world --world bug-812",
		Args:    takes("FILE"),
	}
	var name worldName
	cmd.Flags().Var(&name, "world", "the new world; by default it keeps its name")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		begins, err := repair.Begins(args[0])
		if err != nil {
			return err
		} else if begins[0].World == "" {
			return fmt.Errorf("%s is a backup of a whole service; restore it, and export the world from there", args[0])
		}
		world := cmp.Or(string(name), begins[0].World)
		c, err := a.connectForLong(cmd.Context(), world)
		if err != nil {
			return err
		}
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // It was only read.
		seq, err := c.Import(cmd.Context(), world, file)
		if err != nil {
			return err
		} else if *asJSON {
			return a.printMessage(&events.Imported{Seq: seq})
		}
		a.printf("imported %s, at seq %d", world, seq)
		return nil
	}
	return cmd
}

func (a *app) worldDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete",
		Short:   "Delete a world, with its history and slots",
		Long:    "Delete a world for good. It then refuses writes until `coppice world create`.\nWithout --apply, delete only says what would go.",
		Example: "  coppice world delete --world bug-812 --apply",
	}
	world, asJSON, apply := requireWorld(cmd), jsonFlag(cmd), cmd.Flags().Bool("apply", false, "delete the world")
	line := watchCommandLine(cmd, takes(), "world")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var gone events.Deletion
		err := line.refuseVariables()
		if err == nil {
			err = a.callOnce(cmd.Context(), *world, "delete", &events.DeleteRequest{Apply: *apply}, &gone)
		}
		switch what := count(int(gone.Events), "event") + " and " + count(int(gone.Slots), "slot"); {
		case err != nil:
			return err
		case *asJSON:
			return a.printMessage(&gone)
		case gone.Applied:
			a.printf("deleted %s, with %s", *world, what)
		default:
			a.printf("with --apply, %s would go for good, with %s; its last event was at %s", *world, what, moment(gone.Time))
		}
		return nil
	}
	return cmd
}

func (a *app) worldCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create",
		Short:   "Have a deleted world take writes again, as an empty one",
		Example: "  coppice world create --world demo",
	}
	world, asJSON := requireWorld(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var receipt events.Receipt
		if err := a.callOnce(cmd.Context(), *world, "create", new(events.CreateRequest), &receipt); err != nil {
			return err
		} else if *asJSON {
			return a.printMessage(&receipt)
		}
		a.printf("%s takes writes, from seq %d in epoch %d", *world, receipt.Seq+1, receipt.Epoch)
		return nil
	}
	return cmd
}

func (a *app) trimCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trim --older-than AGE",
		Short: "Fold old history into a base, and use its space again",
		Long: `Fold history older than an age into a base snapshot. The state and every slot stay as they are;
the old events, and the moments between them, go for good. Without --apply, trim only counts.`,
		Example: "  coppice trim --all-worlds --older-than 90d --apply",
	}
	var world worldName
	var age program.Age
	cmd.Flags().Var(&world, "world", "the world")
	cmd.Flags().Var(&age, "older-than", "the age past which history goes, such as 90d")
	all, apply, asJSON := cmd.Flags().Bool("all-worlds", false, "every world"), cmd.Flags().Bool("apply", false, "trim"), jsonFlag(cmd)
	requireFlags(cmd, "older-than")
	cmd.MarkFlagsOneRequired("world", "all-worlds")
	cmd.MarkFlagsMutuallyExclusive("world", "all-worlds")
	line := watchCommandLine(cmd, takes(), "world", "older-than")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := line.refuseVariables(); err != nil {
			return err
		}
		c, err := a.connectForLong(cmd.Context(), cmp.Or(string(world), bus.NoWorld))
		list := &events.WorldList{Worlds: []*events.WorldInfo{{World: string(world)}}}
		if err == nil && *all {
			list, err = c.Worlds(cmd.Context(), new(events.WorldsRequest))
		}
		now := time.Now()
		if err == nil && len(list.Worlds) > 0 {
			err = a.checkPresent(cmd.Context(), c, list.Worlds[0].World, now)
		}
		request := &events.TrimRequest{Before: timestamppb.New(now.Add(-time.Duration(age))), Apply: *apply}
		for _, w := range list.GetWorlds() {
			var trim events.Trim
			if err == nil {
				err = c.CallAtLength(cmd.Context(), w.World, "trim", request, &trim)
			}
			if err == nil {
				err = a.printTrim(&trim, *asJSON)
			}
		}
		return err
	}
	return cmd
}

func (a *app) printTrim(trim *events.Trim, asJSON bool) error {
	if trim.HeldByFeed {
		a.warnf("%s: some older events stay until the feed has them", trim.World)
	}
	switch what := count(int(trim.Events), "event"); {
	case asJSON:
		return a.printMessage(trim)
	case trim.Events == 0:
		a.printf("%s: nothing to trim", trim.World)
	case trim.Applied:
		a.printf("%s: trimmed %s, through seq %d, and kept %s from then", trim.World, what, trim.Base, count(int(trim.Slots), "slot"))
	default:
		a.printf("%s: with --apply, %s would go, through seq %d; %s from then would stay", trim.World, what, trim.Base, count(int(trim.Slots), "slot"))
	}
	return nil
}
