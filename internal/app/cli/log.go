package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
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
		Long:  "Print a world's history, or count it.\n\n" + filterHelp,
		Example: `  coppice log --world demo --near 150,200 --radius 2000 --since "12h ago" --count
  coppice log --world demo --player p7 --last 20
  coppice log --world demo --after 1200 --follow --json`,
	}
	world, asJSON, flags := requireWorld(cmd), jsonFlag(cmd), a.filterFlags(cmd)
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
		c, err := a.connect()
		if err != nil {
			return err
		}
		a.warnOfWrongBounds(cmd.Context(), c, *world, filter)
		s, levels := search{a, c, *world, filter, *after, *asJSON}, filter.Only.GetLevels()
		switch {
		case *counting:
			err = s.printCount(cmd.Context())
		case *last == 0 && len(flags.arguments(filter)) == 2*len(levels): // What a shard in those levels would hear.
			err = a.printHistory(cmd.Context(), c, *world, &events.ReadRequest{After: *after, Levels: levels}, *follow, *asJSON)
		default:
			err = s.print(cmd.Context(), *last, *follow)
		}
		if *follow && cmd.Context().Err() != nil {
			return nil //nolint:nilerr // An interrupt is how following ends.
		}
		return err
	}
	return cmd
}

func (a *app) printHistory(ctx context.Context, c *client.Client, world string, request *events.ReadRequest, follow, asJSON bool) error {
	// The end is fixed by the first answer, or a busy world's log would never end.
	var end uint64
	for {
		page, err := c.Read(ctx, world, request)
		if err != nil {
			return err
		}
		end, request.After = cmp.Or(end, page.Seq), max(request.After, page.Through)
		if err := a.printEvents(page.Events, asJSON); err != nil || !follow && request.After >= end {
			return err
		}
		if follow {
			request.Wait, c.Patience = followWait, 0
		}
	}
}

func describeEvent(event *events.Event) string {
	m := event.ProtoReflect()
	kind, body := "(an event that this version doesn't know)", ""
	if known := kinds.Body(event); known != nil {
		kind = event.Type()
		body = describe(known.ProtoReflect())
	}
	// playheads_at is the fold's bookkeeping, which only --json shows.
	common := describe(m, "seq", "time", "shard", "batch_id", "playheads_at", protoreflect.Name(event.Type()))
	line := fmt.Sprintf("%6d  %s  %s  %s", event.Seq, moment(event.Time), word(cmp.Or(event.Shard, "-")), kind)
	return strings.TrimRight(line+"  "+strings.TrimSpace(common+" "+body), " ")
}
