package compactor

import (
	"context"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/broker"
	"github.com/coppice/coppice/internal/client/mirror"
	"github.com/coppice/coppice/internal/server/telemetry"
)

// patience is how long an outage may last before the compactor logs it. It goes on trying all the same.
const patience = 3 * time.Second

// RunExternal follows the log over the NATS servers at urls, and decides until ctx ends.
func RunExternal(ctx context.Context, urls string, login broker.Login, logger *slog.Logger) error {
	conn, err := login.Connect(urls, nats.Name("coppice compactor"), client.LogOutages(logger))
	if err != nil {
		return broker.IfUnreachable(err, "start ingest, or give its address with --nats")
	}
	defer conn.Close()
	observer, err := telemetry.Start("compactor", logger)
	if err != nil {
		return err
	}
	defer observer.Close()
	logger.Info("ready", "nats", client.Address(conn))
	Run(ctx, mirror.New(ctx, &client.Client{Conn: conn, Patience: patience}), observer, logger)
	return nil
}
