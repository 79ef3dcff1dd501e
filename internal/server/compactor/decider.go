package compactor

import (
	"math"

	"github.com/coppice/coppice/areas"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/regrow"
)

// regrowthPerPass is the most that a clock event regrows before the compactor looks at
// the world again. A whole forest at once would take its size in memory, and hold up other worlds' receipts.
const regrowthPerPass = 1024

// Decider decides for one world, without any I/O. Its zero value is ready.
type Decider struct {
	atlas areas.Atlas
	index regrow.Index
	// lifetimes are by level.
	lifetimes map[string]*lifetimes
	// decided covers for a list of owed worlds that is older than the last pass.
	decided uint64
	// restore is the world's latest, as of the last pass.
	restore world.Restore
}

// forgetLost drops all that it knows if the world has been restored, since seqs then stand for other events.
func (d *Decider) forgetLost(w *world.World) {
	if d.restore != w.LastRestore {
		*d = Decider{restore: w.LastRestore}
	}
}

// Decide returns, in order, the decisions on what a frozen world owes after the
// cursor. The last one moves the cursor, unless a level owes a further build or more regrowth.
func (d *Decider) Decide(w *world.World, designs *design.Library, cursor uint64) ([]*events.Decision, error) {
	d.forgetLost(w)
	var draft decision.Draft
	if err := d.expire(w, cursor, &draft); err != nil {
		return nil, err
	}
	if draft.Entries() > 0 { // Builds and regrowth wait a pass, so that they go by the areas that are left.
		return decisionsOf(w, &draft), nil
	}

	through := w.Seq
	dueAt := math.Inf(1)
	for name, level := range w.Levels.All() {
		drafted := draft.Entries()
		more, err := d.decideLevel(w, designs, string(name), cursor, &draft)
		if err != nil {
			return nil, err
		} else if more || len(level.Builds) > 1 { // Each build goes by what the one before has left.
			through = 0
		}
		// A level that this pass changes is looked at again soon, as after any write.
		if w.Rules.ResetClock() == events.Clock_real_time && draft.Entries() == drafted {
			next, err := d.nextDue(w, string(name))
			if err != nil {
				return nil, err
			}
			dueAt = min(dueAt, next)
		}
	}
	decisions := decisionsOf(w, &draft)
	last := decisions[len(decisions)-1]
	last.Through = through
	if through > 0 && !math.IsInf(dueAt, 1) {
		last.DueAt = &dueAt
	}
	return decisions, nil
}

func decisionsOf(w *world.World, draft *decision.Draft) []*events.Decision {
	var decisions []*events.Decision
	for _, page := range draft.Pages() {
		decisions = append(decisions, &events.Decision{Epoch: w.Epoch, Design: w.Manifest.Hash().String(), Events: page})
	}
	return decisions
}

// nextDue returns the earliest reading at which anything in a level regrows, is restored or expires, or infinity.
func (d *Decider) nextDue(w *world.World, level string) (float64, error) {
	next := math.Inf(1)
	first, err := d.lifetimesIn(level).endingBy(w, level, next, 1)
	if len(first) > 0 {
		next = first[0].ends
	}
	if err != nil || w.Level(level).Tables.Len() == 0 {
		return next, err
	}
	cover, err := d.atlas.Over(w, level)
	if err != nil {
		return 0, err
	}
	instance, err := d.index.Next(w, level, cover)
	return min(next, instance), err
}

// decideLevel puts resets before regrowth. An instance that is due to both is
// named twice, and the second entry finds nothing left to undo (G9).
func (d *Decider) decideLevel(w *world.World, designs *design.Library, name string, cursor uint64, draft *decision.Draft) (more bool, err error) {
	level := w.Level(name)
	lastBuild := level.ResetIn
	if len(level.Builds) > 0 {
		if err := d.atlas.Build(w, designs, name, draft); err != nil {
			return false, err
		}
		// The build closes in this pass, so all that it regrows goes with it.
		if _, err := d.regrow(w, name, level.Builds[0].Reading, math.MaxInt, draft); err != nil {
			return false, err
		}
		lastBuild = level.Builds[0].Seq
	}
	if reading := regrow.Owed(w, name); reading.Seq > max(cursor, lastBuild) && len(level.Builds) < 2 {
		return d.regrow(w, name, reading, regrowthPerPass-draft.Entries(), draft)
	}
	return false, nil
}

func (d *Decider) regrow(w *world.World, level string, reading world.Reading, most int, draft *decision.Draft) (more bool, err error) {
	if w.Level(level).Tables.Len() == 0 {
		return false, nil
	}
	cover, err := d.atlas.Over(w, level)
	if err != nil {
		return false, err
	}
	return d.index.Due(w, level, cover, reading, most, draft)
}
