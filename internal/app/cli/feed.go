package cli

import (
	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
)

func (a *app) feedCommand() *cobra.Command {
	refill := &cobra.Command{
		Use:     "refill",
		Short:   "Send a world's rows to the feed again",
		Long:    "Send a world's rows to the feed again, from its start or after a seq. Consumers get them as repeats.",
		Example: "  coppice feed refill --world demo --after 1200",
	}
	world, asJSON := requireWorld(refill), jsonFlag(refill)
	after := refill.Flags().Uint64("after", 0, "start after this `SEQ`")
	refill.RunE = func(cmd *cobra.Command, _ []string) error {
		var answer events.Refill
		if err := a.callOnce(cmd.Context(), *world, "refill", &events.RefillRequest{After: *after}, &answer); err != nil {
			return err
		}
		if *asJSON {
			return a.printMessage(&answer)
		}
		a.printf("the feed is being refilled with %s from seq %d to %d, and then goes on as before", *world, answer.After+1, answer.Seq)
		return nil
	}
	cmd := &cobra.Command{Use: "feed", Short: "Look after the analytics feed", Example: refill.Example}
	cmd.AddCommand(refill)
	return cmd
}
