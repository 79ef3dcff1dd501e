package support

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/restore"
	"github.com/coppice/coppice/projection/internal/enginestate"
	"github.com/coppice/coppice/projection/internal/turn"
)

// restoreValues puts back collections' parameters and the world's game records.
func restoreValues(t *turn.Turn, changes []restore.Change) error {
	// Records that shrink go first, and make room for those that grow.
	growth := func(c restore.Change) int { return c.Target.GameRecord.SizeVT() - c.Now.GameRecord.SizeVT() }
	slices.SortStableFunc(changes, func(a, b restore.Change) int { return cmp.Compare(growth(a), growth(b)) })
	for _, change := range changes {
		id, fact := change.Now.Value, new(events.Event)
		if id.Collection != "" {
			fact.Body = &events.Event_CollectionChanged{CollectionChanged: &events.CollectionChanged{
				Collection: id.Collection, Values: []*events.Parameter{cmp.Or(change.Target.Parameter.Value, &events.Parameter{Name: id.Name})},
			}}
		} else {
			record := cmp.Or(change.Target.GameRecord, &events.GameRecord{Key: id.Name, Drop: true})
			if !enginestate.FitsWorld(t.World, record) {
				t.Warn(events.GameRecordTooLarge, "the world's game records have no room for the earlier %q, which is left alone; drop some, and roll back again", id.Name)
				continue
			}
			fact.Body = &events.Event_GameRecordSet{GameRecordSet: record}
		}
		if err := logAll(t, change.Now.Level, fact); err != nil {
			return err
		}
	}
	return nil
}
