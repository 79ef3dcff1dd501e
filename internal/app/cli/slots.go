package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
)

func (a *app) slotsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "slots",
		Short: "List a world's slots; save, load, delete and compare them",
		Example: `  coppice slots --world demo
  coppice slots save before-raid --world demo`,
	}
	world, asJSON := requireWorld(cmd), jsonFlag(cmd)
	cmd.AddCommand(
		a.slotCommand(world, "save", "saved", "Give the world's present state a name", func(slot string, memory bool) *events.Event {
			return &events.Event{Body: &events.Event_SlotSaved{SlotSaved: &events.SlotSaved{Slot: slot, Memory: memory}}}
		}),
		a.slotCommand(world, "load", "loaded", "Replace the world's state and clocks with a slot's", func(slot string, memory bool) *events.Event {
			return &events.Event{Body: &events.Event_SlotLoaded{SlotLoaded: &events.SlotLoaded{Slot: slot, Memory: memory}}}
		}),
		a.slotCommand(world, "delete", "deleted", "Forget a slot; the history stays", func(slot string, memory bool) *events.Event {
			return &events.Event{Body: &events.Event_SlotDeleted{SlotDeleted: &events.SlotDeleted{Slot: slot, Memory: memory}}}
		}),
		a.compareCommand(world),
	)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := a.connect()
		if err != nil {
			return err
		}
		list, err := c.Slots(cmd.Context(), *world)
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printMessage(list)
		}
		rows := [][]string{{
			"SLOT", "KIND", "SEQ", "SAVED", "PLAY TIME", "GAME TIME",
			"MAP", "CHECKPOINT", "LOCATION", "REASON", "RECORDS",
		}}
		for _, s := range list.Slots {
			rows = append(rows, []string{
				s.Slot, s.Kind.String(), fmt.Sprint(s.Seq), moment(s.Time),
				optionalNumber(s.PlayTime), optionalNumber(s.GameTime), cmp.Or(s.Map, "-"),
				cmp.Or(s.Checkpoint, "-"), cmp.Or(s.Location, "-"), cmp.Or(s.Reason, "-"), cmp.Or(describe(s.Counts.ProtoReflect()), "none"),
			})
		}
		a.printTable(rows)
		for _, s := range list.Slots {
			if s.Mends > 0 {
				a.printf("%s has %s, the last at seq %d", word(s.Slot), count(int(s.Mends), "mend"), s.MendedSeq)
			}
		}
		for _, block := range list.Blocks {
			a.printf("saves are blocked by %s, which %s set", word(block.Name), word(block.Shard))
		}
		for _, save := range list.Waiting {
			a.printf("a save is waiting: %s", describe(save.ProtoReflect()))
		}
		return nil
	}
	return cmd
}

// slotCommand is a subcommand that writes one event about a slot.
func (a *app) slotCommand(world *string, verb, done, short string, event func(slot string, memory bool) *events.Event) *cobra.Command {
	cmd := &cobra.Command{
		Use:     verb + " NAME",
		Short:   short,
		Example: "  coppice slots " + verb + " before-raid --world demo",
		Args:    takes("a slot's name"),
	}
	asJSON := jsonFlag(cmd)
	memory := cmd.Flags().Bool("memory", false, "it is a memory slot: those have names of their own, and aren't listed")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkNames("the slot's name", args...); err != nil {
			return err
		}
		c, err := a.connect()
		if err != nil {
			return err
		}
		// Any event would make a world of a mistyped name.
		if _, err := head(cmd.Context(), c, *world); err != nil {
			return err
		}
		receipt, err := a.apply(cmd.Context(), c, *world, event(args[0], *memory))
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printMessage(receipt)
		}
		a.printf("%s %s; %s is at seq %d, epoch %d", done, word(args[0]), *world, receipt.Seq, receipt.Epoch)
		if receipt.Map != "" {
			a.printf("it was saved in the map %s", word(receipt.Map))
		}
		return nil
	}
	return cmd
}
