package rollback

import (
	"slices"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/query/planner"
	"github.com/coppice/coppice/internal/query/things"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// cause is what the trace keeps of an event that has changed something.
type cause struct {
	planner.Cause
	picked bool
	// why is set if it is picked only with another event.
	why string
	// isKept is set for the end of an actor that has an entry, and of what goes with that. Force may bring it all back.
	isKept bool
	isMove bool
	// sums holds what it adds to named values.
	sums map[string]float64
	// repair is set if it is a whole repair.
	repair *repair
}

// repair is an earlier rollback, revert or undo.
type repair struct {
	id, undoes string
	// bySums is set unless it is a revert, which sets numbers whatever was added to them.
	bySums bool
	// undone lists, in order, the events that it has undone wholly or in part.
	undone []uint64
}

func (r *repair) hasUndone(seq uint64) bool {
	_, has := slices.BinarySearch(r.undone, seq)
	return has
}

func (c *cause) adds(part things.Part) bool {
	_, adds := c.sums[part.Name]
	return adds && part.IsValue()
}

func sumsOf(fact *events.Event) map[string]float64 {
	body, _ := kinds.Body(fact).(interface{ GetAdd() map[string]float64 })
	if body == nil {
		return nil
	}
	return body.GetAdd()
}

func plainCause(fact logged) planner.Cause {
	return planner.Cause{Seq: fact.seq, Player: fact.Player, Shard: fact.record.Shard, Type: fact.Type()}
}

// causeOf is for one fact of a batch, which is the next to be folded.
func (t *Trace) causeOf(picks *picks, i int) *cause {
	picks.findFamilies(things.In(t.w), i)
	fact := picks.batch[i]
	c := &cause{Cause: plainCause(fact), isMove: fact.GetActorMoved() != nil, sums: sumsOf(fact.Event)}
	c.picked, c.why = picks.isPicked(i)
	if head, ends := picks.endsWith[i]; ends && !c.picked {
		e := t.entries[things.OfActor(head)]
		c.isKept = e != nil && e.hasWrites() && e.earlier.IsThere()
	}
	return c
}

// repairCause is for a whole repair.
func (t *Trace) repairCause(batch []logged, picked bool) *cause {
	opening := batch[0].GetRolledBack()
	r := &repair{undoes: opening.Undoes, bySums: opening.Reversion == nil}
	var id ulid.ULID
	if id.UnmarshalBinary(batch[0].record.BatchId) == nil {
		r.id = id.String()
	}
	for _, fact := range batch {
		e := fact.GetRolledBack()
		r.undone = slices.AppendSeq(r.undone, undo.Seqs(e.GetUndone()))
		r.undone = slices.AppendSeq(r.undone, undo.Seqs(e.GetPartlyUndone()))
		if picked && e == nil && fact.GetRecordsDropped() == nil {
			t.picked++
		}
	}
	slices.Sort(r.undone)
	return &cause{Cause: plainCause(batch[0]), picked: picked, repair: r}
}
