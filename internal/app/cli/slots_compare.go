package cli

import (
	"cmp"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/inspect"
	"github.com/coppice/coppice/internal/wire/codec"
)

func (a *app) compareCommand(world *string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare A B",
		Short: "Show where two slots differ",
		Long: `Show where two slots differ, each as loading it today would leave the world.

Lines with - are only in A, and lines with + only in B.`,
		Example: "  coppice slots compare before-raid after-raid --world demo",
		Args:    takes("a slot", "the slot to compare it with"),
	}
	asJSON := jsonFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, slots []string) error {
		if err := checkNames("the slot's name", slots...); err != nil {
			return err
		}
		c, err := a.connect()
		if err != nil {
			return err
		}
		var states [2]*events.State
		for i, slot := range slots {
			if states[i], err = c.State(cmd.Context(), *world, &events.StateRequest{Slot: slot, WithAllPlayers: true}); err != nil {
				return err
			}
		}
		difference, err := inspect.Diff(states[0], states[1])
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printDifferenceJSON(difference)
		}
		a.printDifference(slots[0], slots[1], difference)
		return nil
	}
	return cmd
}

func (a *app) printDifference(nameA, nameB string, d inspect.Difference) {
	a.printf("--- %s %s", word(nameA), describeMoment(d.OnlyA))
	a.printf("+++ %s %s", word(nameB), describeMoment(d.OnlyB))
	if !hasRecords(d.OnlyA) && !hasRecords(d.OnlyB) {
		a.printf("their records are the same")
	}
	a.printState("- ", d.OnlyA)
	a.printState("+ ", d.OnlyB)
}

func (a *app) printDifferenceJSON(d inspect.Difference) error {
	onlyA, errA := codec.JSON.Marshal(d.OnlyA)
	onlyB, errB := codec.JSON.Marshal(d.OnlyB)
	if err := cmp.Or(errA, errB); err != nil {
		return err
	}
	return a.printSummary(struct {
		OnlyA json.RawMessage `json:"only_a"`
		OnlyB json.RawMessage `json:"only_b"`
	}{onlyA, onlyB})
}
