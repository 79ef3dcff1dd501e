package updates

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/enginestate"
)

func init() {
	batch.Register(kinds.RulesSet, batch.Rule[*events.Rules]{Decide: setRules, Fold: foldRules})
}

// setRules decides a rules_set.
func setRules(b *batch.Batch, e *events.Rules) error {
	enginestate.Warn(b, "", handlers.CheckRules(e))
	clock := settings.NewRules(e).ResetClock()
	if clock != b.World.Rules.ResetClock() && (b.World.Rules.Given != nil || b.World.Counts.Entries > 0) {
		b.Warn(events.ClockChanged, "reset_clock is now %s, and the times of earlier removals are read on it; switch back if that was not meant", clock)
	}
	if clock == events.Clock_play_time && b.World.Counts.Untimed > 0 {
		b.Event.TimedAt = new(b.Now().Play)
	}
	if b.Event.TimedAt == nil {
		changed, err := changedByRules(b.World, e)
		if err != nil {
			return err
		}
		b.Event.ChangesOnly = changed
	}
	return b.Keep()
}

func foldRules(f batch.Fact, e *events.Rules) error {
	f.World.Rules = settings.NewRules(e)
	return records.Reconcile(f.World)
}
