package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
)

func (a *app) worldsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "worlds",
		Short:   "List the worlds",
		Example: "  coppice worlds --nats nats://127.0.0.1:4222",
	}
	asJSON := jsonFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := a.connect()
		if err != nil {
			return err
		}
		list, err := c.Worlds(cmd.Context(), new(events.WorldsRequest))
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printMessage(list)
		}
		rows := [][]string{{"WORLD", "SEQ", "EPOCH", "LAST EVENT", "DESIGN", "COMPACTOR"}}
		for _, w := range list.Worlds {
			compactor := "up to date"
			if w.Owed > w.Decided {
				compactor = fmt.Sprintf("owes seq %d", w.Owed)
			}
			rows = append(rows, []string{w.World, fmt.Sprint(w.Seq), fmt.Sprint(w.Epoch), moment(w.Time), shortHash(w.Design), compactor})
		}
		a.printTable(rows)
		return nil
	}
	return cmd
}
