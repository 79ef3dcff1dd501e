package rollback

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
)

// valueStep is a write to a collection's parameter or to one of the world's game records, with its result.
type valueStep struct {
	step  *step
	after undo.Holding
}

// lastValueStep returns the step that left a value as it is now, or nil if something else did, such as a reset.
func (t *Trace) lastValueStep(now *undo.Holding) *step {
	// Only a parameter that is set knows its seq.
	seq := now.Parameter.Seq
	for _, v := range slices.Backward(t.values[now.Site]) {
		isLast := v.step.seq == seq || seq == 0 && t.ledHere(v.step.seq)
		if !isLast {
			continue
		}
		if records.Same(now, &v.after) {
			return v.step
		}
		return nil
	}
	return nil
}

// renameValues files the values' steps under their levels' names after the world's latest update.
func (t *Trace) renameValues() (err error) {
	renamed := map[undo.Site][]valueStep{}
	for site, steps := range t.values {
		if site.Level != "" {
			site.Level, _, err = records.NamesToday(t.w, len(t.w.Updates)-1, site.Level, world.TableID{})
			if err != nil {
				return err
			}
		}
		joined := slices.Concat(renamed[site], steps)
		slices.SortFunc(joined, func(a, b valueStep) int { return cmp.Compare(a.step.seq, b.step.seq) })
		renamed[site] = joined
	}
	t.values = renamed
	return nil
}
