package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// followWait is how many seconds the service holds a read while nothing happens.
const followWait = 20

func (a *app) logCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Print a world's history",
		Long:  "Print a world's history, or count it. Several worlds come one after another.\n\n" + filterHelp,
		Example: `  coppice log --world demo --near 150,200 --radius 2000 --since "12h ago" --count
  coppice log --world demo --player p7 --last 20
  coppice log --world demo --after 1200 --follow --json
  coppice log --all-worlds --player p7 --since "1d ago" --count`,
	}
	worlds := realmFlags(cmd)
	asJSON := jsonFlag(cmd)
	flags := a.filterFlags(cmd)
	after := cmd.Flags().Uint64("after", 0, "start after this `SEQ`")
	last := cmd.Flags().Uint32("last", 0, "only the newest `N` events")
	counting := cmd.Flags().Bool("count", false, "in place of the events, count who did what")
	follow := cmd.Flags().BoolP("follow", "f", false, "go on with new events until interrupted")
	cmd.MarkFlagsMutuallyExclusive("count", "last")
	cmd.MarkFlagsMutuallyExclusive("count", "follow")
	cmd.MarkFlagsMutuallyExclusive("until", "follow")
	line := watchCommandLine(cmd, takes(), flags.names...)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a.remarkOnVariables(line, flags)
		filter, err := flags.filter()
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("last") && *last == 0 {
			return program.Usagef("--last is 0; give how many events to print")
		}
		if *after > 0 && worlds.one() == "" {
			return program.Usagef("--after is a seq, which is another moment in each world; give --since")
		}
		show := func(s *search) error {
			s.filter = filter
			s.after = *after
			s.asJSON = *asJSON
			s.warnOfWrongBounds(cmd.Context(), s.client, s.world, filter)
			switch {
			case *counting:
				return s.printCount(cmd.Context())
			case *last == 0 && namesOnlyLevels(filter):
				return s.printAsHeard(cmd.Context(), *follow)
			default:
				return s.print(cmd.Context(), *last, *follow)
			}
		}
		err = a.searchEach(cmd.Context(), worlds, *follow, show)
		if *follow && cmd.Context().Err() != nil {
			return nil //nolint:nilerr // An interrupt is how following ends.
		}
		return err
	}
	return cmd
}

func namesOnlyLevels(filter *events.Filter) bool {
	levels := &events.Filter{Only: &events.Selection{Levels: filter.Only.GetLevels()}}
	return filter.SizeVT() == 0 || proto.Equal(filter, levels)
}

// printAsHeard prints what a shard in the filter's levels would hear. A role that may not search gets that too, but
// only as it is logged.
func (s *search) printAsHeard(ctx context.Context, follow bool) error {
	request := &events.ReadRequest{After: s.after, Limit: 1}
	if _, err := s.client.Read(ctx, s.world, request); err != nil { // Only a read refuses a seq that the world lacks.
		return err
	}
	s.withWorldEvents = true
	err := s.print(ctx, 0, follow)
	if !client.HasCode(err, events.Forbidden) {
		return err
	}
	request = &events.ReadRequest{After: s.after, Levels: s.filter.Only.GetLevels()}
	return s.printHistory(ctx, s.client, s.world, request, follow, s.asJSON)
}

func (a *app) printHistory(ctx context.Context, c *client.Client, world string, request *events.ReadRequest, follow, asJSON bool) error {
	// The end is fixed by the first answer, or a busy world's log would never end.
	var end uint64
	for {
		page, err := c.Read(ctx, world, request)
		if err != nil {
			return err
		}
		end = min(cmp.Or(end, page.Seq), page.Seq)
		request.After = max(a.afterRestore(world, request.After, page), page.Through)
		request.Epoch = page.Epoch
		if err := a.printEvents(page.Events, asJSON); err != nil || !follow && request.After >= end {
			return err
		}
		if follow {
			request.Wait, c.Patience = followWait, 0
		}
	}
}

func describeEvent(event *events.Event) string {
	kind, body := "(an event that this version doesn't know)", ""
	if known := kinds.Body(event); known != nil {
		kind = event.Type()
		body = describe(known.ProtoReflect())
	}
	if repair := event.GetRolledBack(); repair != nil {
		body = describeRepair(event.BatchId, repair)
	}
	// playheads_at is the fold's bookkeeping, which only --json shows.
	common := describe(event.ProtoReflect(),
		"seq", "time", "shard", "batch_id", "playheads_at", "undone_by", protoreflect.Name(event.Type()))
	line := fmt.Sprintf("%6d  %s  %s  %s", event.Seq, moment(event.Time), word(cmp.Or(event.Shard, "-")), kind)
	return strings.TrimRight(line+"  "+strings.TrimSpace(common+" "+body), " ") + describeUndoing(event.UndoneBy)
}

// describeRepair leaves out the sets of a rolled_back, which mark other lines, and gives the id that undo takes.
func describeRepair(id string, repair *events.RolledBack) string {
	text := describe(repair.ProtoReflect(), "undone", "partly_undone", "reversion")
	if repair.Reversion != nil {
		text += " reverts={" + describe(repair.Reversion.ProtoReflect()) + "}"
	}
	return text + " id=" + id
}

func describeUndoing(by *events.UndoneBy) string {
	switch {
	case by == nil:
		return ""
	case by.Partly:
		return fmt.Sprintf("  (partly undone at seq %d)", by.Seq)
	default:
		return fmt.Sprintf("  (undone at seq %d)", by.Seq)
	}
}
