package rollback

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/planner"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/query/things"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/projection"
)

// Picking says which events a rollback picks.
type Picking struct {
	Matcher *search.Matcher
	// First and Last bound their seqs.
	First, Last uint64
	// ByPlayer is set if the filter goes by who played. An earlier repair is then no part of that.
	ByPlayer bool
	// Revisited lists the seqs that a later load or rewind goes back to.
	Revisited []uint64
}

// Trace follows the things that picked events have changed.
type Trace struct {
	w       *world.World
	source  projection.Source
	picking Picking

	entries map[things.ID]*entry
	// saved holds the entries at each seq that is revisited.
	saved map[uint64]map[things.ID]*entry
	// makers holds the events that made an actor or an instance, and weren't picked.
	makers map[uint64]planner.Cause
	// batch holds the facts that are yet to be folded, since their batch may go on.
	batch []logged

	// picked counts the picked events that a rollback can undo, and passed the others that changed anything, by kind.
	picked uint64
	passed map[string]int
	// unpaired counts the sums on players' records that may be the other half of a picked one.
	unpaired int
}

// logged is a fact, with the record that holds it.
type logged struct {
	*events.Event
	record *stored.Record
	seq    uint64
}

// NewTrace takes over a world as it was before the batch of the first event to pick.
func NewTrace(w *world.World, source projection.Source, picking Picking) *Trace {
	t := &Trace{
		w: w, source: source, picking: picking, entries: map[things.ID]*entry{},
		saved: map[uint64]map[things.ID]*entry{}, makers: map[uint64]planner.Cause{}, passed: map[string]int{},
	}
	for _, seq := range picking.Revisited {
		t.saved[seq] = nil
	}
	return t
}

// entryBytes is about what an entry takes, with its share of the plan, and makerBytes what a maker does.
const (
	entryBytes = 3 << 10
	makerBytes = 100
)

// Footprint estimates the bytes that the trace holds beside its world.
func (t *Trace) Footprint() int64 {
	entries := len(t.entries)
	for _, saved := range t.saved {
		entries += len(saved)
	}
	return entryBytes*int64(entries) + makerBytes*int64(len(t.makers))
}

// Follow takes the log's next record, as far as it lies after the trace's world and up to a seq.
func (t *Trace) Follow(record *stored.Record, through uint64) error {
	goesOn := len(t.batch) > 0 && len(record.BatchId) > 0 && string(t.batch[0].record.BatchId) == string(record.BatchId)
	if !goesOn {
		if err := t.foldBatch(); err != nil {
			return err
		}
	}
	for i, fact := range record.Events {
		if seq := record.Seq + uint64(i); t.w.Seq < seq && seq <= through {
			t.batch = append(t.batch, logged{fact, record, seq})
		}
	}
	return nil
}

// foldBatch takes a repair in one step if it can, since that drops records only to make them anew.
func (t *Trace) foldBatch() error {
	batch := t.batch
	t.batch = t.batch[:0]
	if len(batch) == 0 {
		return nil
	}
	picks := t.pick(batch)
	if batch[0].GetRolledBack() != nil && !slices.ContainsFunc(picks.picked, func(is bool) bool { return is != picks.picked[0] }) {
		return t.step(batch, t.repairCause(batch, picks.picked[0]))
	}
	for i := 0; i < len(batch); {
		c := t.causeOf(picks, i)
		end := i + 1
		if c.isMove { // Between the moves of one family, its members are in two levels.
			end = max(end, picks.searched)
		}
		if c.picked {
			t.picked += uint64(end - i)
		}
		if err := t.step(batch[i:end], c); err != nil {
			return err
		}
		i = end
	}
	return nil
}

// step folds some facts, and notes what they have changed.
func (t *Trace) step(facts []logged, c *cause) error {
	fact := facts[0]
	kind := kinds.Of(fact.Event)
	t.noteMaker(fact, c)
	switch {
	case len(t.entries) == 0 && !c.picked && !kind.ReplacesState:
		return t.foldAll(facts)
	case kind == kinds.DesignSet.Kind || kind == kinds.RulesSet.Kind:
		return t.update(fact)
	case kind.SetsClocks:
		return t.replace(fact)
	}
	changes, err := t.observe(facts)
	for i := range changes {
		t.note(&changes[i], c)
	}
	t.save()
	return err
}

// foldAll is for facts that concern no entry.
func (t *Trace) foldAll(facts []logged) error {
	for _, fact := range facts {
		if err := projection.Fold(t.w, t.source, fact.record, fact.Event); err != nil {
			return err
		}
	}
	return nil
}

func (t *Trace) noteMaker(fact logged, c *cause) {
	makes := fact.GetActorSpawned() != nil || fact.GetInstanceAdded() != nil
	if makes && !c.picked && len(t.entries) > 0 {
		t.makers[fact.seq] = c.Cause
	}
}

// save keeps a copy of the entries, if the world's seq is revisited.
func (t *Trace) save() {
	if _, isRevisited := t.saved[t.w.Seq]; isRevisited {
		t.saved[t.w.Seq] = cloneEntries(t.entries)
	}
}

func cloneEntries(entries map[things.ID]*entry) map[things.ID]*entry {
	copied := make(map[things.ID]*entry, len(entries))
	for id, e := range entries {
		copied[id] = e.clone()
	}
	return copied
}

// update folds a design_set or a rules_set.
func (t *Trace) update(fact logged) error {
	before := t.w.Freeze()
	if err := t.foldAll([]logged{fact}); err != nil {
		return err
	}
	err := t.carry(before, func(w *world.World) (*world.World, error) {
		return w, projection.Fold(w, t.source, fact.record, fact.Event)
	})
	t.save()
	return err
}

// replace folds a load, a rewind or a wipe.
func (t *Trace) replace(fact logged) error {
	if err := t.foldAll([]logged{fact}); err != nil {
		return err
	}
	defer t.save()
	seq := kinds.EarlierSeq(fact.Event)
	t.entries = cloneEntries(t.saved[seq])
	if len(t.entries) == 0 {
		return nil
	}
	saved, err := t.source.StateAt(seq)
	if err != nil {
		return err
	}
	today := t.w.Freeze()
	return t.carry(saved, func(w *world.World) (*world.World, error) {
		return things.UnderToday(today, w.Freeze(), nil)
	})
}
