package regrow

import (
	"cmp"
	"iter"
	"math"

	"github.com/coppice/coppice/areas"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/world"
)

// removalLists are the lists that can hold removals.
var removalLists = []world.List{world.Designed, world.Unmatched}

// queue holds a table's timed removals, less those that were found held. A queue for restoration holds its changes
// instead, and treats each as a removal.
type queue struct {
	cause events.Cause_Value
	table *world.Table
	after float64
	actor *events.Actor
	// change has the fields that all of the table's changes share.
	change decision.Change

	owner   cow.Owner
	waiting cow.Map[removal, struct{}]
	// taken is called for each removal that joins them.
	taken func()
}

type removal struct {
	at   float64
	list world.List
	key  world.Key
}

func (r removal) Compare(o removal) int {
	switch {
	case r.at < o.at:
		return -1
	case r.at > o.at:
		return 1
	case r.list != o.list:
		return cmp.Compare(r.list, o.list)
	}
	return r.key.Compare(o.key)
}

// Prefix turns the time's bits so that they sort as the time does.
func (r removal) Prefix() uint64 {
	bits := math.Float64bits(r.at + 0)
	if r.at < 0 {
		return ^bits
	}
	return bits | 1<<63
}

func newQueue(cause events.Cause_Value, taken func()) *queue {
	return &queue{cause: cause, owner: cow.NewOwner(), taken: taken}
}

// since returns the reading from which a record waits, and reports false if it doesn't belong in the queue.
func (q *queue) since(list world.List, record world.Record) (float64, bool) {
	if q.cause == events.Cause_regrowth {
		return record.RemovedAt, record.Timed
	}
	return record.ChangedAt(), list == world.Designed && record.Seq != 0 && !record.Removed
}

// follow brings the queue up to a later state of its table.
func (q *queue) follow(table *world.Table) {
	if q.cause == events.Cause_regrowth {
		q.followRemovals(table)
	} else {
		q.followChanges(table)
	}
	q.table = table
}

func (q *queue) followRemovals(table *world.Table) {
	for _, list := range removalLists {
		for timing := range table.TimingsSince(q.table, list) {
			r := removal{timing.RemovedAt, list, timing.Key}
			if timing.Ceased {
				cow.Delete(&q.waiting, q.owner, r)
			} else {
				q.take(r)
			}
		}
	}
}

func (q *queue) followChanges(table *world.Table) {
	const list = world.Designed
	for change := range world.DiffRecords(q.table.Records(list), table.Records(list)) {
		if at, waits := q.since(list, change.Old); waits {
			cow.Delete(&q.waiting, q.owner, removal{at, list, change.Key})
		}
		q.add(list, change.Key, change.New)
	}
}

func (q *queue) add(list world.List, key world.Key, record world.Record) {
	if at, waits := q.since(list, record); waits {
		q.take(removal{at, list, key})
	}
}

func (q *queue) take(r removal) {
	cow.Set(&q.waiting, q.owner, r, struct{}{})
	q.taken()
}

// release takes back the removals in a region, with their original times (G7).
func (q *queue) release(bounds geom.Bounds) {
	for _, list := range removalLists {
		for key, record := range world.Within(q.table.Records(list), bounds) {
			q.add(list, key, record)
		}
	}
}

// next returns the earliest reading at which due yields anything, or infinity.
func (q *queue) next(cover areas.Cover) float64 {
	next := math.Inf(1)
	for change := range q.due(next, cover) {
		at, _ := q.since(change.List, change.Record)
		next = at + q.after
		if next-at < q.after { // The sum was rounded down.
			next = math.Nextafter(next, math.Inf(1))
		}
		break
	}
	return next
}

// due yields what is due and not held. Those stay queued until the state shows
// them gone, since a decision may be dropped; held ones leave until they are released.
func (q *queue) due(now float64, cover areas.Cover) iter.Seq[decision.Change] {
	return func(yield func(decision.Change) bool) {
		var held []removal
		for r := range q.waiting.All() {
			if now-r.at < q.after {
				break
			}
			if _, ok := cover.Holder(areas.Subject{At: r.key.At, Instance: true, Actor: q.actor}); ok {
				held = append(held, r)
				continue
			}
			change := q.change
			change.List, change.Key, change.Record = r.list, r.key, q.table.Records(r.list).At(r.key)
			if !yield(change) {
				break
			}
		}
		for _, r := range held {
			cow.Delete(&q.waiting, q.owner, r)
		}
	}
}
