//go:build unix

package e2e

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func TestClientsLeaveABrokerThatIsCutFromItsPeers(t *testing.T) {
	t.Parallel()
	var isCut atomic.Bool
	f, network := startCabledFleet(t, "2m", 0, "--partitions", "2", "--compactor", "external")
	// Only the first broker lets anyone in before the cut, so the nodes and the clients all sit on it.
	f.urls = f.brokers[0].nats
	for _, broker := range f.brokers[1:] {
		f.urls += "," + openAfter(t, &isCut, broker)
	}
	f.nodes = make([]*daemon, 2)
	for i := range f.nodes {
		f.startNode(i)
	}
	f.client = servicetest.Connect(t, f.brokers[1].nats)
	f.awaitAgreement()
	start(t, "compactor", "--nats", f.urls)

	ctx, cancel := context.WithTimeout(t.Context(), 2*servicetest.Patience)
	defer cancel()
	game, err := shard.Open(ctx, shard.Options{World: "w", Shard: "s", URL: f.urls})
	if err != nil {
		t.Fatal(err)
	}
	defer game.Close(ctx) //nolint:errcheck // Each write has been waited for.
	tick := func(playTime int) {
		t.Helper()
		_, err := game.Write(ctx, servicetest.Event(t, `{"clock_advanced": {"play_time": %d}}`, playTime))
		if err != nil {
			t.Fatal(err)
		}
	}
	tick(1)
	servicetest.AwaitDecided(t, f.client, "w")

	isCut.Store(true)
	began := time.Now()
	cut(t, network.around(0))
	tick(2)
	t.Logf("the shard has gone on after %v", time.Since(began))
	servicetest.AwaitDecided(t, f.client, "w")
	t.Logf("the compactor has gone on after %v", time.Since(began))
}
