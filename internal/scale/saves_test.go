package scale

import (
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/servicetest"
	"github.com/coppice/coppice/internal/worldtest"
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
