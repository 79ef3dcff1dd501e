package scale

import (
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/test/worldtest"
	"github.com/coppice/coppice/projection"
)

const bridge = `{"level": "Forest", "trigger_placed": {"name": "Bridge", "preset": "checkpoint_volume", "radius": 5}}`

func cross(t *testing.T, w *worldtest.World) events.NotFired_Value {
	receipt := w.Send(
		servicetest.Event(t, `{"level": "Forest", "player": "p7", "trigger_entered": {"trigger": "Bridge", "pawn": "Hero"}}`),
		servicetest.Event(t, `{"level": "Forest", "player": "p7", "trigger_left": {"trigger": "Bridge", "pawn": "Hero"}}`))
	return receipt.Triggers[0].Why
}

// T3: a checkpoint that can't be saved leaves its trigger untriggered.
func TestACheckpointPastTheSlotLimitCanBeTriedAgain(t *testing.T) {
	w := forest(t, 1)
	w.Send(servicetest.Event(t, bridge))
	for n := range events.MaxSlots {
		w.Send(servicetest.Event(t, `{"slot_saved": {"slot": "%d"}}`, n))
	}
	if issues := w.Send(servicetest.Event(t, `{"slot_saved": {"slot": "more"}}`)).Issues; len(issues) != 1 || issues[0].Code != events.TooManySlots {
		t.Errorf("one more slot: %v", issues)
	}
	if why := cross(t, w); why != events.NotFired_save_failed {
		t.Errorf("without room: %v", why)
	}
	w.Send(servicetest.Event(t, `{"slot_deleted": {"slot": "0"}}`))
	if why := cross(t, w); why != events.NotFired_unspecified || !w.Slots.Has("checkpoint") {
		t.Errorf("with room: %v", why)
	}
}

// T10: entries are ignored while a build is owed.
func TestEntriesAreIgnoredDuringABuild(t *testing.T) {
	w := forest(t, 1)
	w.Send(servicetest.Event(t, bridge), servicetest.Event(t, `{"level": "Forest", "level_entered": {}}`))
	if why := cross(t, w); why != events.NotFired_building {
		t.Errorf("before the build is decided: %v", why)
	}
	w.Settle()
	if why := cross(t, w); why != events.NotFired_unspecified {
		t.Errorf("after it: %v", why)
	}
}

// T2: only a trigger that may save a checkpoint needs a name short enough for one.
func TestALongNameNeedsACheckpointName(t *testing.T) {
	for rest, valid := range map[string]bool{
		`"preset": "autosave_volume"`: true, `"action": "open_slot_screen"`: true, `"preset": "save_point"`: false,
		`"action": "checkpoint"`: false, `"action": "checkpoint", "checkpoint": "Bridge"`: true,
	} {
		if err := servicetest.Event(t, `{"level": "Forest", "trigger_placed": {"name": "%0129d", %s}}`, 0, rest).Check(); (err == nil) != valid {
			t.Errorf("%s: %v", rest, err)
		}
	}
}

// A12: a component that play fills while a new cycle is being decided isn't announced as ended.
func TestAComponentInUseOutlastsALateCycle(t *testing.T) {
	w := forest(t, 1)
	w.Send(servicetest.Event(t, `{"level": "Forest", "component_added": {"actor": "Farm", "component": "Wheat", "mesh": "SM_Wheat"}}`))
	w.Send(servicetest.Event(t, `{"cycle_started": {}}`))
	built := servicetest.Event(t, `{"level": "Forest", "level_built": {"began": %d, "ended_components": [{"actor": "Farm", "component": "Wheat"}]}}`, w.Seq)
	w.Send(servicetest.Event(t, `{"level": "Forest", "instance_added": {"actor": "Farm", "component": "Wheat", "at": [1, 2, 3]}}`))
	outcome, err := projection.ApplyDecision(w.World, w, &events.Decision{Epoch: w.Epoch, Design: w.Manifest.Hash().String(), Events: []*events.Event{built}}, 0)
	if err != nil || len(outcome.Records[0].Events[0].GetLevelBuilt().EndedComponents) > 0 || w.Counts.Added != 1 {
		t.Errorf("%v, %v", outcome.Records, err)
	}
}
