package support

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/enginestate"
)

// restoreValues puts back collections' parameters and the world's game records.
func restoreValues(b *batch.Batch, changes []undo.Change) error {
	// Records that shrink go first, and make room for those that grow.
	growth := func(c undo.Change) int { return c.Target.GameRecord.SizeVT() - c.Now.GameRecord.SizeVT() }
	slices.SortStableFunc(changes, func(a, b undo.Change) int { return cmp.Compare(growth(a), growth(b)) })
	for _, change := range changes {
		id, fact := change.Now.Value, new(events.Event)
		if id.Collection != "" {
			fact.Body = &events.Event_CollectionChanged{CollectionChanged: &events.CollectionChanged{
				Collection: id.Collection, Values: []*events.Parameter{cmp.Or(change.Target.Parameter.Value, &events.Parameter{Name: id.Name})},
			}}
		} else {
			record := cmp.Or(change.Target.GameRecord, &events.GameRecord{Key: id.Name, Drop: true})
			if !enginestate.FitsWorld(b.World, record) {
				b.Warn(events.GameRecordTooLarge, "the world's game records have no room for the earlier %q, which is left alone; drop some, and roll back again", id.Name)
				continue
			}
			kinds.GameRecordSet.In(fact, record)
		}
		if err := logAll(b, change.Now.Level, fact); err != nil {
			return err
		}
	}
	return nil
}
