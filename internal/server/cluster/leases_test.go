package cluster_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func (r *rig) takeLease(shard string, seconds int) {
	start := servicetest.Event(r, `{"shard_started": {"lease": %d}}`, seconds)
	_, err := r.client.Write(r.Context(), inFirst, &events.Batch{Shard: shard, Events: []*events.Event{start}})
	r.must(err)
}

// evicted returns the names in the log's evictions, joined.
func (r *rig) evicted() string {
	var names []string
	for _, event := range servicetest.Log(r, r.client, inFirst, 0) {
		if eviction := event.GetShardEvicted(); eviction != nil {
			names = append(names, eviction.Shard)
		}
	}
	return strings.Join(names, " ")
}

func TestARenewalAtOneNodeHoldsForAll(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	options := r.options("a", "")
	options.HTTP = "127.0.0.1:0"
	url := servicetest.Start(t, options).HTTPURL() + "/v1/worlds/" + inFirst + "/renew"
	r.node("b")
	r.awaitAgreement(2)
	r.takeLease("alive", 2)
	r.takeLease("dead", 4)
	servicetest.Eventually(t, "a shard is evicted", func() bool {
		body := strings.NewReader(`{"shard": "alive"}`)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, body)
		r.must(err)
		answer, err := http.DefaultClient.Do(request)
		r.must(err)
		r.must(answer.Body.Close())
		return r.evicted() != ""
	})
	r.awaitAgreement(2)
	if got := r.evicted(); !strings.HasPrefix(got+" ", "dead ") || strings.Count(got, "dead") != 1 {
		t.Fatalf("evicted %q, want the dead shard first, and once", got)
	}
}

func TestABrokersOutageEvictsNobody(t *testing.T) {
	long.Test(t)
	for _, name := range []string{"alone", "cluster"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRestartableRig(t)
			options := ingest.Options{NATS: r.url}
			if name == "cluster" {
				options = r.options("a", "")
			}
			servicetest.Start(t, options)
			const lease = 3
			r.takeLease("a", lease)
			r.broker.Close()
			back := time.Now().Add(2 * lease * time.Second)
			servicetest.Eventually(t, "the outage outlasts the lease", func() bool { return time.Now().After(back) })
			r.startBroker(strings.TrimPrefix(r.url, "nats://"), r.store)

			var renewed events.Renewed
			r.must(r.client.Call(t.Context(), inFirst, "renew", &events.RenewRequest{Shard: "a"}, &renewed))
			if renewed.Lease != lease {
				t.Fatal("the shard has lost its lease")
			}
			servicetest.Eventually(t, "the silent shard is evicted", func() bool { return r.evicted() == "a" })
		})
	}
}
