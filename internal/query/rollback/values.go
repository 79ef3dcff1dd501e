package rollback

import (
	"slices"

	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection"
)

// valueStep is a write to a collection's parameter or to one of the world's game records. One
// event may write several, so these are kept by their sites and not by their seq.
type valueStep struct {
	*step
	after undo.Holding
}

// lastValueStep returns the step that left a value as it is now, or nil if something else did, such as a reset.
func (t *Trace) lastValueStep(now *undo.Holding) *step {
	for _, s := range slices.Backward(t.values[now.Site]) {
		if s.seq == now.Parameter.Seq || now.Parameter.Seq == 0 && t.counts(s.seq) {
			if now.Same(&s.after) {
				return s.step
			}
			break
		}
	}
	return nil
}

// followRenames files the values' steps under their levels' names after the world's latest update.
func (t *Trace) followRenames() error {
	renamed := map[undo.Site][]valueStep{}
	for site, steps := range t.values {
		if site.Level != "" {
			var err error
			if site.Level, _, err = projection.NamesToday(t.w, len(t.w.Updates)-1, site.Level, world.TableID{}); err != nil {
				return err
			}
		}
		renamed[site] = append(renamed[site], steps...)
		slices.SortFunc(renamed[site], func(a, b valueStep) int { return int(a.seq) - int(b.seq) })
	}
	t.values = renamed
	return nil
}
