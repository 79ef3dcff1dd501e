package client_test

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/bus/embedded"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func TestAClientLeavesABrokerThatLeadsToNoService(t *testing.T) {
	long.Test(t)
	for name, swallows := range map[string]bool{"its routes are dead": true, "it has given them up": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lone, err := embedded.Start(embedded.Options{Listen: "127.0.0.1:0"})
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(lone.Close)
			if swallows {
				route := servicetest.Connect(t, lone.URL()).Conn
				if _, err := route.SubscribeSync(bus.Subject("w", "append")); err != nil {
					t.Fatal(err)
				}
				if err := route.Flush(); err != nil {
					t.Fatal(err)
				}
			}
			service := servicetest.Start(t, ingest.Options{})
			conn, err := bus.Connect(lone.URL()+","+service.URL(), nats.DontRandomize())
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(conn.Close)

			// A command has the least patience of all clients.
			c := client.Client{Conn: conn, Patience: 2 * time.Second}
			event := servicetest.Event(t, `{"clock_advanced": {"play_time": 1}}`)
			receipt, err := c.Write(t.Context(), "w", &events.Batch{Shard: "s", Events: []*events.Event{event}})
			if receipt.GetSeq() != 1 {
				t.Errorf("got %v, %v", receipt, err)
			}
		})
	}
}
