package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
)

// followWait is how many seconds the service holds a read while nothing happens.
const followWait = 20

func (a *app) logCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Print a world's history",
		Example: `  coppice log --world demo --level Forest
  coppice log --world demo --after 1200 --follow --json`,
	}
	world, asJSON := requireWorld(cmd), jsonFlag(cmd)
	request := new(events.ReadRequest)
	cmd.Flags().Uint64Var(&request.After, "after", 0, "start after this `SEQ`")
	cmd.Flags().StringArrayVar(&request.Levels, "level", nil, "only this `LEVEL`'s events, and those of the whole world (repeatable)")
	follow := cmd.Flags().BoolP("follow", "f", false, "go on with new events until interrupted")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := checkNames("--level", request.Levels...); err != nil {
			return err
		}
		c, err := a.connect()
		if err != nil {
			return err
		}
		err = a.printHistory(cmd.Context(), c, *world, request, *follow, *asJSON)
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
		for _, event := range page.Events {
			if !asJSON {
				a.printf("%s", describeEvent(event))
			} else if err := a.printMessage(event); err != nil {
				return err
			}
		}
		end, request.After = cmp.Or(end, page.Seq), max(request.After, page.Through)
		if err := a.flush(); err != nil || !follow && request.After >= end {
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
	if field := m.Descriptor().Fields().ByName(protoreflect.Name(event.Type())); field != nil {
		kind, body = event.Type(), describe(m.Get(field).Message())
	}
	common := describe(m, "seq", "time", "shard", "batch_id", protoreflect.Name(event.Type()))
	line := fmt.Sprintf("%6d  %s  %s  %s", event.Seq, moment(event.Time), word(cmp.Or(event.Shard, "-")), kind)
	return strings.TrimRight(line+"  "+strings.TrimSpace(common+" "+body), " ")
}
