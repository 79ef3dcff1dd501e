package history

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/lineage"
	"github.com/coppice/coppice/internal/wire/stored"
)

// MarkRestore ends a restored log with its world_restored. w is the fold of that log, and now the time in Unix
// microseconds. replaced is the head of the history that is given up, or nil if that isn't known.
func MarkRestore(run *store.Run, w *world.World, now int64, replaced *stored.Head) (*events.RestoreMark, error) {
	head := run.Head()
	mark := &events.RestoreMark{Seq: w.Seq + 1, Epoch: lineage.NextEpoch(now, max(w.Epoch, replaced.GetEpoch()))}
	head.Epoch = mark.Epoch
	head.Detours = lineage.Detours(replaced, head.Restores, mark)
	head.Restores = lineage.With(head.Restores, mark)
	fact := kinds.WorldRestored.New(&events.WorldRestored{Epoch: mark.Epoch, ReplacedSeq: replaced.GetSeq()})
	return mark, run.Append(&stored.Record{
		Seq:      mark.Seq,
		Time:     max(now, head.Time+1),
		Epoch:    w.Epoch,
		PlayTime: w.Clocks.Play,
		GameTime: w.Clocks.GameTime(),
		Events:   []*events.Event{fact},
	})
}
