package world

import (
	"iter"
	"slices"

	"github.com/coppice/coppice/internal/base/cow"
)

// Timing says that an instance began or ceased to be removed since a reading.
type Timing struct {
	Key       Key
	RemovedAt float64
	Ceased    bool
}

// noteTimings adds to the journal what a write of a design instance's record did.
func (t *Table) noteTimings(key Key, old, now Record) {
	// The journal must stay small beside the records. Whoever falls further behind compares those instead.
	records := t.lists[Designed].Len()
	few := min(8+records, 1024+records/8)
	if old.Timed {
		cow.Note(&t.timings, Timing{key, old.RemovedAt, true}, few)
	}
	if now.Timed {
		cow.Note(&t.timings, Timing{key, now.RemovedAt, false}, few)
	}
}

// TimingsSince yields what takes a list's timed removals from those of another frozen table to this one's. For a
// state of this table that is not far behind, those are the timings as they were folded, and no record is read.
func (t *Table) TimingsSince(earlier *Table, list List) iter.Seq[Timing] {
	if earlier != nil && list == Designed {
		if noted, ok := t.timings.Since(earlier.timings); ok {
			return slices.Values(noted)
		}
	}
	return func(yield func(Timing) bool) {
		for change := range DiffRecords(earlier.Records(list), t.Records(list)) {
			if change.Old.Timed && !yield(Timing{change.Key, change.Old.RemovedAt, true}) {
				return
			}
			if change.New.Timed && !yield(Timing{change.Key, change.New.RemovedAt, false}) {
				return
			}
		}
	}
}
