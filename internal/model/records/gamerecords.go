package records

import (
	"cmp"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
)

// gameRecords are what the game's own handlers keep for the whole world. An actor's are part of its record.
type gameRecords struct{ notRenamed }

func (gameRecords) owns() []string { return []string{"GameRecords"} }

func (gameRecords) fork(to, from *world.World) { to.GameRecords = from.GameRecords }

func (gameRecords) write(from *world.World, into *stored.Snapshot) {
	into.GameRecords = from.GameRecords
}

func (gameRecords) read(r *Reader, from *stored.Snapshot) error {
	r.World.GameRecords = from.GameRecords
	return nil
}

func (gameRecords) reset(w *world.World, end EpochEnd) {
	if end == NewCycle {
		w.GameRecords = nil
	}
}

// show gives each record the timing that the rules have for it today.
func (gameRecords) show(w *world.World, into *events.State) {
	for _, record := range w.GameRecords {
		shown := &events.GameRecord{Key: record.Key, Data: record.Data, Timing: w.Rules.WorldTiming(record.Key)}
		into.GameRecords = append(into.GameRecords, shown)
	}
}

func (g gameRecords) restorers() map[undo.Kind]restorer {
	return map[undo.Kind]restorer{undo.GameRecord: g}
}

func (gameRecords) holding(w *world.World, site undo.Site) undo.Holding {
	return undo.Holding{Site: site, GameRecord: gameRecord(w.GameRecords, site.Value.Name)}
}

func (gameRecords) content(h *undo.Holding) proto.Message {
	if h.GameRecord == nil {
		return nil
	}
	return h.GameRecord
}

func (gameRecords) standing(h, _ *undo.Holding) events.Standing_Value {
	if h.GameRecord == nil {
		return events.Standing_gone
	}
	return events.Standing_changed
}

func (gameRecords) restore(r *Rollback, change *undo.Change) error {
	key := change.Now.Value.Name
	record := cmp.Or(change.Target.GameRecord, &events.GameRecord{Key: key, Drop: true})
	if world.SizeOfGameRecords(world.WithGameRecord(r.World.GameRecords, record)) > events.MaxWorldRecordBytes {
		r.Warn(events.GameRecordTooLarge, "the world's game records have no room for the earlier %q, "+
			"which is left alone; drop some, and roll back again", key)
		return nil
	}
	return r.log("", kinds.GameRecordSet.New(record))
}
