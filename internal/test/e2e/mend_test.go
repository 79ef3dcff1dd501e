package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// Every node decides a mend for itself, and one that was down meanwhile does so from a past state that it rebuilds.
func TestTheNodesOfAClusterMendAlike(t *testing.T) {
	f := startFleet(t, "2m", 3)
	write := func(text string) {
		t.Helper()
		batch := &events.Batch{Shard: "desk", Atomic: true, Events: []*events.Event{servicetest.Event(t, "%s", text)}}
		_, err := f.client.Write(t.Context(), "keep", batch)
		must(t, err)
	}
	write(`{"level": "Keep", "design_set": {"design": {"actors": [{"name": "Chest", "values": {"gold": 50}}]}}}`)
	write(`{"slot_saved": {"slot": "dusk"}}`)
	f.nodes[2].kill()

	desk := &daemon{nats: f.urls}
	chest := []string{"mend", "--world", "keep", "--level", "Keep", "--actor", "Chest", "--reason", "812", "--apply"}
	desk.coppice(t, nil, append(chest, "--set", "gold=7", "--slot", "dusk")...)
	write(`{"slot_loaded": {"slot": "dusk"}}`)
	body := `{"id": "` + client.NewID() + `", "shard": "desk", "atomic": true, "events": [{"level": "Keep",
		"values_mended": {"actor": "Chest", "values": {"locked": true}, "expect": {"gold": 7}, "reason": "812"}}]}`
	url := "http://" + strings.TrimPrefix(f.nodes[0].http, "http://") + "/v1/worlds/keep/support"
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	must(t, response.Body.Close())
	if response.StatusCode != http.StatusOK {
		t.Fatalf("the mend over HTTP got %s", response.Status)
	}

	f.startNode(2)
	f.awaitAgreement()
	f.nodes[0].kill()
	f.nodes[1].kill()
	shown := string(desk.coppice(t, nil, "show", "--world", "keep"))
	if !strings.Contains(shown, "{gold=7 locked=true}") {
		t.Errorf("the node that was down shows:\n%s", shown)
	}
}
