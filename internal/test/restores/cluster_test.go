package restores

import (
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/bus/embedded"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/query/feed"
	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// withBroker returns options for a service whose feed outlasts its data folder.
func withBroker(t *testing.T) ingest.Options {
	broker, err := embedded.Start(embedded.Options{Listen: "127.0.0.1:0", StoreDir: t.TempDir()})
	must(t, err)
	t.Cleanup(broker.Close)
	return ingest.Options{NATS: broker.URL(), Feed: feed.Options{On: true}}
}

func asNode(options ingest.Options, name string) ingest.Options {
	options.Cluster = cluster.Options{On: true, Node: name, Partitions: 1, Replicas: 1}
	return options
}

func (r *rig) awaitAgreement() {
	servicetest.Eventually(r.t, "two nodes agree", func() bool {
		var status events.Cluster
		must(r.t, r.Client.Call(r.t.Context(), bus.NoWorld, "cluster", new(events.ClusterRequest), &status))
		followers := status.Partitions[0].Followers
		return len(followers) == 2 && len(followers[0].Agrees) == 1 && len(followers[1].Agrees) == 1
	})
}

func TestARestoredClusterRelaysEveryEvent(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := start(t, asNode(withBroker(t), "a"))
	file := r.backup()
	r.fell(valley, 47)
	servicetest.Push(t, r.Client, "young", r.design)
	r.fell("young", 9)
	r.readFeed(valley)
	r.readFeed("young")

	r.Stop()
	js, err := jetstream.New(r.Client.Conn)
	must(t, err)
	for name := range js.StreamNames(t.Context()).Name() {
		if name != feed.StreamName {
			must(t, js.DeleteStream(t.Context(), name))
		}
	}
	r.Options.Data = t.TempDir()
	r.run(0, "verified", "restore", file, "--data", r.Options.Data, "--partitions", "1")
	r.Resume()
	servicetest.Push(t, r.Client, "young", r.design)
	for range 2 { // First the logs are shorter than the feed has them, and then longer.
		r.fell(valley, 40)
		r.fell("young", 5)
		r.readFeed(valley)
		r.readFeed("young")
	}
}

func TestOneWorldIsRestoredOnEveryNode(t *testing.T) {
	long.Test(t)
	t.Parallel()
	options := withBroker(t)
	r := start(t, asNode(options, "a"))
	r.fell(valley, 20)
	file := r.backup()
	r.fell(valley, 30)
	b := servicetest.Start(t, asNode(options, "b"))
	r.awaitAgreement()
	r.readFeed(valley)

	r.restoreValley(file)
	r.fell(valley, 5)
	r.readFeed(valley)
	want := r.log(valley)
	same(t, "the log's length", 27, len(want))
	r.awaitAgreement()
	r.Stop()
	same(t, "the other node's log", want, r.log(valley))
	b.Stop()
	for _, data := range []string{r.Options.Data, b.Options.Data} {
		r.run(0, "sound: 2 worlds, 28 events", "verify", "--data", data)
	}
}
