package cli

import (
	"context"
	"os/user"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/mirror"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/inspect"
	"github.com/coppice/coppice/projection"
)

// operatorFlag says whom the log names for a support action.
func operatorFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("operator", "", "the `NAME` that the log gives as the writer (default: your user name)")
}

// checkAction makes a malformed action wrong usage, and returns the operator's name.
func checkAction(operator string, event *events.Event) (string, error) {
	if err := event.Check(); err != nil {
		return "", program.Usagef("%w", withoutCode(err))
	}
	return operatorName(operator)
}

// action is a support action that is previewed on a world's state before it is sent.
type action struct {
	client   *client.Client
	operator string
	// state is the world that the preview goes by, and history is that world's.
	state   *world.World
	history projection.Source
}

// openAction checks an action, and only then connects. It fetches the world as it was at a seq, or for 0 as it is.
func (a *app) openAction(ctx context.Context, name string, seq uint64, operator string, event *events.Event) (*action, error) {
	operator, err := checkAction(operator, event)
	if err != nil {
		return nil, err
	}
	c, err := a.connect()
	if err != nil {
		return nil, err
	}
	service := mirror.New(ctx, c)
	state, err := service.StateAt(ctx, name, seq)
	if err != nil {
		return nil, err
	}
	return &action{client: c, operator: operator, state: state, history: service.Of(ctx, name)}, nil
}

// operatorName returns the flag's value, or else the user's name.
func operatorName(operator string) (string, error) {
	if operator == "" {
		me, err := user.Current()
		if err != nil {
			return "", program.Usagef("give --operator, since your user name is unknown: %w", err)
		}
		operator = me.Username
	}
	return operator, checkNames("--operator", operator)
}

// act writes a support action in the epoch that the operator saw.
func (a *app) act(ctx context.Context, c *client.Client, world, operator string, epoch uint64, event *events.Event) (*events.Receipt, error) {
	return a.applyAs(ctx, &writer{client: c, world: world, shard: operator, epoch: &epoch}, event)
}

func requireFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		_ = cmd.MarkFlagRequired(name) // It fails only for a flag that doesn't exist.
	}
}

// dropSummary has a seq once the drop is applied.
type dropSummary struct {
	Records inspect.Records `json:"records"`
	Applied bool            `json:"applied"`
	Seq     uint64          `json:"seq,string,omitempty"`
}

func (a *app) dropCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drop",
		Short: "Drop all that is kept of one actor or component",
		Long: `Drop all that is kept of one actor, or of one of its components, so that it is as
designed again. Without --apply, drop only shows what would go.`,
		Example: `  coppice drop --world demo --level Forest --actor Foliage --component Pines --reason "ticket 812" --apply`,
	}
	world, asJSON, operator := requireWorld(cmd), jsonFlag(cmd), operatorFlag(cmd)
	drop := new(events.RecordsDropped)
	event := &events.Event{Body: &events.Event_RecordsDropped{RecordsDropped: drop}}
	cmd.Flags().StringVar(&event.Level, "level", "", "the `LEVEL` (required)")
	cmd.Flags().StringVar(&drop.Actor, "actor", "", "the `ACTOR` (required)")
	cmd.Flags().StringVar(&drop.Component, "component", "", "only this `COMPONENT` of the actor")
	cmd.Flags().StringVar(&drop.Reason, "reason", "", "why, as `TEXT` for the log (required)")
	apply := cmd.Flags().Bool("apply", false, "drop the records")
	requireFlags(cmd, "level", "actor", "reason")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		if cmd.Flags().Changed("component") && drop.Component == "" {
			return program.Usagef("--component is empty; name one, or leave the flag out to drop the whole actor's records")
		}
		opened, err := a.openAction(ctx, *world, 0, *operator, event)
		if err != nil {
			return err
		}
		summary := dropSummary{Applied: *apply}
		if summary.Records, err = inspect.PreviewDrop(opened.state, opened.history, event.Level, drop); err != nil {
			a.warnOfUnknownNames(ctx, opened.client, *world, &events.Selection{
				Levels: ifNamed(event.Level), Actors: ifNamed(drop.Actor), Components: ifNamed(drop.Component),
			})
			return err
		}
		if *apply {
			receipt, err := a.act(ctx, opened.client, *world, opened.operator, opened.state.Epoch, event)
			if err != nil {
				return err
			}
			summary.Seq = receipt.Seq
		}
		if *asJSON {
			return a.printSummary(summary)
		}
		if *apply {
			a.printf("dropped from %s in level %s, at seq %d", word(drop.Actor), word(event.Level), summary.Seq)
		} else {
			a.printf("with --apply, this would be dropped from %s in level %s", word(drop.Actor), word(event.Level))
		}
		a.printActorsRecords(summary.Records)
		return nil
	}
	return cmd
}

func (a *app) evictCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "evict",
		Short:   "Put a shard that died out of its levels, and lift its save blocks",
		Example: `  coppice evict --world demo --shard eu-1 --reason "host lost"`,
	}
	world, asJSON, operator := requireWorld(cmd), jsonFlag(cmd), operatorFlag(cmd)
	evict := new(events.ShardEvicted)
	cmd.Flags().StringVar(&evict.Shard, "shard", "", "the shard's `NAME` (required)")
	cmd.Flags().StringVar(&evict.Reason, "reason", "", "why, as `TEXT` for the log")
	requireFlags(cmd, "shard")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		event := &events.Event{Body: &events.Event_ShardEvicted{ShardEvicted: evict}}
		name, err := checkAction(*operator, event)
		if err != nil {
			return err
		}
		c, err := a.connect()
		if err != nil {
			return err
		}
		now, err := head(cmd.Context(), c, *world)
		if err != nil {
			return err
		}
		receipt, err := a.act(cmd.Context(), c, *world, name, now.Epoch, event)
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printMessage(receipt)
		}
		a.printf("evicted %s; %s is at seq %d", word(evict.Shard), *world, receipt.Seq)
		return nil
	}
	return cmd
}
