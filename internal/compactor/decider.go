package compactor

import (
	"github.com/coppice/coppice/areas"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/decision"
	"github.com/coppice/coppice/internal/design"
	"github.com/coppice/coppice/internal/world"
	"github.com/coppice/coppice/regrow"
)

// Decider decides for one world, without any I/O. Its zero value is ready.
type Decider struct {
	atlas areas.Atlas
	index regrow.Index
	// decided covers for a list of owed worlds that is older than the last pass.
	decided uint64
}

// Decide returns, in order, the decisions on what a frozen world owes after the
// cursor. The last one moves the cursor, unless a level owes a further build.
func (d *Decider) Decide(w *world.World, designs *design.Library, cursor uint64) ([]*events.Decision, error) {
	var draft decision.Draft
	through := w.Seq
	for name, level := range w.Levels.All() {
		if len(level.Builds) > 1 {
			through = 0 // Each build goes by what the one before has left.
		}
		if err := d.decideLevel(w, designs, string(name), cursor, &draft); err != nil {
			return nil, err
		}
	}
	var decisions []*events.Decision
	for _, page := range draft.Pages() {
		decisions = append(decisions, &events.Decision{Epoch: w.Epoch, Design: w.Manifest.Hash().String(), Events: page})
	}
	decisions[len(decisions)-1].Through = through
	return decisions, nil
}

// decideLevel puts resets before regrowth. An instance that is due to both is
// named twice, and the second entry finds nothing left to undo (G9).
func (d *Decider) decideLevel(w *world.World, designs *design.Library, name string, cursor uint64, draft *decision.Draft) error {
	level := w.Level(name)
	var readings []world.Reading
	lastBuild := level.ResetIn
	if len(level.Builds) > 0 {
		if err := d.atlas.Build(w, designs, name, draft); err != nil {
			return err
		}
		readings, lastBuild = append(readings, level.Builds[0].Reading), level.Builds[0].Seq
	}
	if reading := regrow.Owed(w, name); reading.Seq > max(cursor, lastBuild) && len(level.Builds) < 2 {
		readings = append(readings, reading)
	}
	if len(readings) == 0 || level.Tables.Len() == 0 {
		return nil
	}
	cover, err := d.atlas.Over(w, name)
	for _, reading := range readings {
		if err == nil {
			err = d.index.Due(w, name, cover, reading, draft)
		}
	}
	return err
}
