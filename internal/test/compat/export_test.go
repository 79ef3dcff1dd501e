package compat

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/test/inmemory"
	"github.com/coppice/coppice/internal/test/servicetest"
)

const spawnBarn = `{"level": "Valley", "actor_spawned": {"actor": "Barn", "class": "BP_Barn", "at": [7, 0, 0],
	"design": {"components": [{"name": "Hay", "mesh": "SM_Hay", "instances": [{"at": [8, 0, 0]}]}]}}}`

func write(t *testing.T, c *client.Client, world, event string) {
	_, err := c.Write(t.Context(), world, &events.Batch{Shard: "eu-1", Events: []*events.Event{servicetest.Event(t, "%s", event)}})
	must(t, err)
}

// lostDesign leaves the world farm with a design that nothing names but a rollback's actor_restored.
func lostDesign(t *testing.T, c *client.Client) {
	write(t, c, "farm", spawnBarn)
	write(t, c, "farm", `{"level": "Valley", "player": "vandal", "actor_destroyed": {"actor": "Barn"}}`)
	destroyed := servicetest.Log(t, c, "farm", 1)[0].Time

	request := &events.RollbackRequest{Filter: &events.Filter{Only: &events.Selection{Players: []string{"vandal"}}}}
	var preview events.Rollback
	must(t, c.Call(t.Context(), "farm", "rollback", request, &preview))
	request.Plan, request.Id, request.Operator, request.Reason = preview.Plan, client.NewID(), "desk", "ticket"
	must(t, c.Call(t.Context(), "farm", "rollback", request, new(events.Rollback)))

	var trim events.Trim
	must(t, c.Call(t.Context(), "farm", "trim", &events.TrimRequest{Before: destroyed, Apply: true}, &trim))
	if trim.Base != 2 {
		t.Fatalf("trimmed through seq %d, and not just past the destruction", trim.Base)
	}
}

func startInMemory(t *testing.T) *client.Client {
	s := inmemory.Start(t, sequencer.Tuning{})
	t.Cleanup(s.Close)
	return s.Client()
}

func checkBarn(t *testing.T, c *client.Client, world string) {
	t.Helper()
	state, err := c.State(t.Context(), world, new(events.StateRequest))
	must(t, err)
	if actors := state.Levels[0].Actors; len(actors) != 1 || actors[0].Actor != "Barn" || actors[0].Design == "" {
		t.Errorf("the actors are %v, and not the barn with its design", actors)
	}
}

func TestAnExportHoldsTheDesignOfARestoredActor(t *testing.T) {
	source, target := startInMemory(t), startInMemory(t)
	lostDesign(t, source)
	var file bytes.Buffer
	_, err := source.Backup(t.Context(), "farm", new(events.BackupRequest), &file)
	must(t, err)
	_, err = target.Import(t.Context(), "copy", &file)
	must(t, err)
	checkBarn(t, target, "copy")
}

// The release of format 1 exported that world without the design.
func TestAnExportThatLacksADesignIsRefusedUntilThatIsStored(t *testing.T) {
	file, err := os.ReadFile("testdata/format-1/lacking.world")
	must(t, err)
	c := startInMemory(t)
	_, err = c.Import(t.Context(), "copy", bytes.NewReader(file))
	if !client.HasCode(err, events.Invalid) || !strings.Contains(err.Error(), "the file lacks the design") {
		t.Fatalf("got %v, want a refusal that names the design", err)
	}
	write(t, c, "other", spawnBarn)
	_, err = c.Import(t.Context(), "copy", bytes.NewReader(file))
	must(t, err)
	checkBarn(t, c, "copy")
}
