// Compactor applies regrowth and reset-area rules in a process of its own, for
// an ingest that runs with --compactor external.
package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client/broker"
	"github.com/coppice/coppice/internal/server/compactor"
)

func main() {
	var urls string
	var login broker.Login
	cmd := &cobra.Command{
		Use:     "compactor",
		Short:   "Apply regrowth and reset-area rules for an ingest that runs with --compactor external",
		Version: program.Version(),
		Example: "  compactor --nats nats://127.0.0.1:4222",
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return compactor.RunExternal(ctx, urls, login, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
		},
	}
	cmd.Flags().StringVar(&urls, "nats", bus.DefaultURL, "the `URL` of the NATS server that ingest uses (COPPICE_NATS)")
	login.AddFlags(cmd.Flags())
	os.Exit(program.Run(context.Background(), cmd, os.Args[1:]))
}
