//go:build unix

package e2e

import (
	"bufio"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/test/servicetest"
)

var release = flag.String("release", "", "the commit of the release to stay compatible with")

// buildRelease builds the release's ingest, and testdata/watcher on its bus/shard. It returns their folder.
var buildRelease = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(binaries, "release")
	const script = `mkdir "$2" && git -C ../../.. archive "$1" | tar -x -C "$2" && cp -R testdata/watcher "$2/cmd" &&
		cd "$2" && go build -o . ./cmd/ingest ./cmd/watcher`
	out, err := exec.Command("sh", "-c", script, "sh", *release, dir).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return dir, nil
})

// releasedProgram returns the path of one that buildRelease makes.
func releasedProgram(t *testing.T, name string) string {
	if *release == "" {
		t.Skip("this builds an earlier release; name its commit with -release")
	}
	dir, err := buildRelease()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, name)
}

// startReleasedWatcher returns the lines that a released game server prints.
func startReleasedWatcher(t *testing.T, url, world, level string) *bufio.Scanner {
	cmd := program(t, releasedProgram(t, "watcher"), url, world, level)
	cmd.Stderr = t.Output()
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	kill := func() { _ = cmd.Process.Kill() } // It may have ended already.
	deadline := time.AfterFunc(servicetest.Patience, kill)
	t.Cleanup(func() {
		deadline.Stop()
		kill()
		_ = cmd.Wait() // It was killed.
	})
	return bufio.NewScanner(out)
}

const (
	shoreDesign = `{"level": "%[1]s", "design_set": {"design": {"actors": [{"name": "%[1]sBoat", "at": [0,0,0]},
		{"name": "Foliage", "components": [{"name": "Pines", "mesh": "Pine", "instances": [{"at": [100,0,0]}, {"at": [200,0,0]}]}]}]}}}`
	westPines = `"actor": "Foliage", "component": "Pines"`
)

// Each step is a batch, with what the two levels' servers must then have.
var newFeatures = []struct {
	name       string
	events     []string
	west, east string
}{
	{"the start", []string{`{"shard_started": {"lease": 600}}`},
		"[WestBoat] [100 200]", "[EastBoat] [100 200]"},
	{"a sum, a purse and a uid", []string{
		`{"level": "West", "instance_changed": {` + westPines + `, "at": [100,0,0], "add": {"berries": 3}, "expect": {"berries": null}}}`,
		`{"player": "p7", "player_changed": {"add": {"gold": 5}}}`,
		`{"level": "West", "instance_added": {` + westPines + `, "at": [300,0,0], "uid": "a"}}`,
		`{"level": "West", "instance_added": {` + westPines + `, "at": [400,0,0], "uid": "b"}}`},
		"[WestBoat] [100:3 200 300 400]", "[EastBoat] [100 200]"},
	{"changes by uid", []string{
		`{"level": "West", "instance_removed": {` + westPines + `, "uid": "a"}}`,
		`{"level": "West", "instance_changed": {` + westPines + `, "uid": "b", "to": [500,0,0]}}`,
		`{"level": "West", "instance_removed": {` + westPines + `, "at": [200,0,0], "removed_at": 0}}`},
		"[WestBoat] [100:3 500]", "[EastBoat] [100 200]"},
	{"spawns", []string{
		`{"level": "West", "actor_spawned": {"actor": "Cart", "class": "Cart", "at": [0,0,0], "expires_after": 50}}`,
		`{"level": "West", "actor_spawned": {"actor": "Crate", "class": "Crate", "at": [0,0,0], "parent": "Cart"}}`},
		"[Cart Crate WestBoat] [100:3 500]", "[EastBoat] [100 200]"},
	{"moves", []string{
		`{"level": "West", "actor_moved": {"actor": "Cart", "to_level": "East"}}`,
		`{"level": "West", "actor_moved": {"actor": "WestBoat", "to_level": "East"}}`},
		"[] [100:3 500]", "[Cart Crate EastBoat WestBoat] [100 200]"},
	{"a renewal and a restoration", []string{
		`{"level": "East", "play_time": 20, "actor_renewed": {"actor": "Cart"}}`, `{"clock_advanced": {"play_time": 55}}`},
		"[] [100 500]", "[Cart Crate EastBoat WestBoat] [100 200]"},
	{"an expiry and a regrowth", []string{`{"clock_advanced": {"play_time": 70}}`},
		"[] [100 200 500]", "[Crate EastBoat WestBoat] [100 200]"},
	{"an eviction", []string{`{"shard_evicted": {"shard": "eu-1", "ends_visits": true}}`},
		"[] [100 200 500]", "[Crate EastBoat WestBoat] [100 200]"},
	{"a homecoming", []string{`{"level": "West", "records_dropped": {"actor": "WestBoat"}}`},
		"[WestBoat] [100 200 500]", "[Crate EastBoat] [100 200]"},
	{"a save", []string{`{"slot_saved": {"slot": "dusk"}}`},
		"[WestBoat] [100 200 500]", "[Crate EastBoat] [100 200]"},
	{"mends", []string{
		`{"level": "West", "values_mended": {"actor": "WestBoat", "values": {"leak": true}, "reason": "ticket"}}`,
		`{"slot_mended": {"slot": "dusk", "level": "East", "actor": "Crate", "drop": true, "reason": "ticket"}}`},
		"[WestBoat] [100 200 500]", "[Crate EastBoat] [100 200]"},
}

func TestAReleasedClientEndsInTheRightState(t *testing.T) {
	releasedProgram(t, "watcher")
	const world = "shore"
	service := startIngest(t, t.TempDir(), nil)
	c := servicetest.Connect(t, service.nats)
	writeTexts(t, c, world, "desk", fmt.Sprintf(shoreDesign, "West"), fmt.Sprintf(shoreDesign, "East"),
		`{"rules_set": {"instances": {"regrow_after": 60, "restore_after": 30}}}`)
	west := startReleasedWatcher(t, service.nats, world, "West")
	east := startReleasedWatcher(t, service.nats, world, "East")

	for _, step := range newFeatures {
		writeTexts(t, c, world, "eu-1", step.events...)
		servicetest.AwaitDecided(t, c, world)
		mark := &events.GameRecord{Key: "mark", Data: []byte(step.name)}
		marked := &events.Event{Body: &events.Event_GameRecordSet{GameRecordSet: mark}}
		if _, err := c.Write(t.Context(), world, &events.Batch{Shard: "desk", Events: []*events.Event{marked}}); err != nil {
			t.Fatal(err)
		}
		west.Scan()
		east.Scan()
		if west.Text() != step.west || east.Text() != step.east {
			t.Fatalf("after %s, the servers have %q and %q, want %q and %q", step.name, west.Text(), east.Text(), step.west, step.east)
		}
	}
}

// writeTexts writes a batch that must be stored whole.
func writeTexts(t *testing.T, c *client.Client, world, shard string, texts ...string) {
	t.Helper()
	batch := &events.Batch{Shard: shard, Atomic: true}
	for _, text := range texts {
		batch.Events = append(batch.Events, servicetest.Event(t, "%s", text))
	}
	if _, err := c.Write(t.Context(), world, batch); err != nil {
		t.Fatal(err)
	}
}
