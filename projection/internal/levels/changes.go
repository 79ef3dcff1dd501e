package levels

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
)

// TimeChanges has a rules_set that brings in restore_after give the reset clock's reading to earlier changes (X5).
func TimeChanges(b *batch.Batch, clock events.Clock_Value) {
	reading, read := b.Now().Read(clock)
	if clock == events.Clock_real_time {
		reading = b.RealTime()
		read = true
	}
	if read && b.World.Counts.Changed+b.World.Counts.Unmatched > 0 {
		b.Event.ChangesTimedAt = &reading
	}
}

// ChangesTimed folds a changes_timed_at.
func ChangesTimed(w *world.World, reading float64) {
	for _, level := range w.Levels.Keys() {
		for _, id := range w.Level(string(level)).Tables.Keys() {
			counts := w.Level(string(level)).Tables.At(id).Counts()
			if counts.Changed+counts.Unmatched == 0 {
				continue
			}
			w.EditTable(string(level), id, func(table *world.Table) {
				timeChanges(table, world.Designed, &reading)
				timeChanges(table, world.Unmatched, &reading)
			})
		}
	}
}

func timeChanges(table *world.Table, list world.List, reading *float64) {
	for _, key := range table.Records(list).Keys() {
		record := table.Records(list).At(key)
		if record.Removed || record.Details().ChangedAt != nil {
			continue
		}
		record.Detail = new(record.Details())
		record.Detail.ChangedAt = reading
		table.Put(list, key, record)
	}
}
