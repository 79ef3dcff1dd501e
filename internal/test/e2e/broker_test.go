package e2e

import (
	"testing"

	"github.com/coppice/coppice/bus/embedded"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// Here no connection drops when ingest dies, so nothing tells the compactor that its request is lost.
func TestIngestRestartsUnderAnExternalBroker(t *testing.T) {
	broker, err := embedded.Start(embedded.Options{Listen: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(broker.Close)
	data, args := t.TempDir(), []string{"--nats", broker.URL(), "--compactor", "external"}
	service := startIngest(t, data, nil, args...)
	start(t, "compactor", "--nats", broker.URL())
	design, keys := servicetest.Forest(7, 2, 100)
	pushTable(t, service, design)
	list := []*events.Event{servicetest.Event(t, `{"rules_set": {"instances": {"regrow_after": 60}}}`)}
	for _, key := range keys {
		list = append(list, servicetest.Fell(key))
	}
	publish(t, service, append(list, servicetest.Event(t, `{"clock_advanced": {"play_time": 1}}`))...)
	service.kill()

	service = startIngest(t, data, nil, args...)
	publish(t, service, servicetest.Event(t, `{"clock_advanced": {"play_time": 60}}`))
	service.awaitDecided(t, "w")
	sameStems(t, "announced", announced(t, service), stemsOf(keys, ""))
}
