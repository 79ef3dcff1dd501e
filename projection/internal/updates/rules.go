package updates

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/enginestate"
	"github.com/coppice/coppice/projection/internal/levels"
)

func init() {
	batch.Register(kinds.RulesSet, batch.Rule[*events.Rules]{Decide: setRules, Fold: foldRules})
}

// setRules decides a rules_set.
func setRules(b *batch.Batch, e *events.Rules) error {
	enginestate.Warn(b, "", handlers.CheckRules(e))
	rules := settings.NewRules(e)
	clock := rules.ResetClock()
	if clock != b.World.Rules.ResetClock() && (b.World.Rules.Given != nil || b.World.Counts.Entries > 0) {
		b.Warn(events.ClockChanged, "reset_clock is now %s, and the times of earlier removals, changes and lifetimes "+
			"are read on it; switch back if that was not meant", clock)
	}
	if clock == events.Clock_play_time && b.World.Counts.Untimed > 0 {
		b.Event.TimedAt = new(b.Now().Play)
	}
	if clock == events.Clock_real_time && b.World.Counts.Untimed > 0 {
		b.Event.TimedAt = new(b.RealTime())
	}
	if rules.Restores() {
		levels.TimeChanges(b, clock)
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
	earlier := f.World.Rules
	f.World.Rules = settings.NewRules(e)
	if err := records.RetryOrphans(f.World, earlier); err != nil {
		return err
	}
	if f.ChangesTimedAt != nil {
		levels.ChangesTimed(f.World, *f.ChangesTimedAt)
	}
	return records.Reconcile(f.World)
}
