package cli

import (
	"github.com/spf13/cobra"

	"github.com/coppice/coppice/internal/app/cli/demo"
)

func (a *app) demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run a service on a generated forest, with simulated shards",
		Example: `  coppice demo
  coppice demo --keep --seed 7`,
	}
	var options demo.Options
	cmd.Flags().BoolVar(&options.Keep, "keep", false, "leave the service up, to be explored, until interrupted")
	cmd.Flags().Uint64Var(&options.Seed, "seed", 1, "the `NUMBER` that picks the forest and the play")
	cmd.Flags().StringVar(&options.Data, "data", "", "keep the service's data in this `FOLDER` (default a temporary one)")
	cmd.Flags().StringVar(&options.Listen, "listen", "", "the `ADDRESS` for NATS (default a free loopback port)")
	cmd.Flags().StringVar(&options.HTTP, "http", "", "the `ADDRESS` for HTTP (default a free loopback port)")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options.Out = cmd.OutOrStdout() // Unbuffered: the story is told as it happens.
		return demo.Run(cmd.Context(), options)
	}
	return cmd
}
