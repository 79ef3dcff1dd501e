package search

import (
	"slices"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Undone returns, for those of some seqs that a rollback has undone, which one. The seqs are in order.
//
// It reads the rollbacks newest first, so it meets an undo before the rollback which that reverses, and a load
// before the rollbacks which that abandons. It holds one rollback's sets at a time.
func (p *Past) Undone(seqs []uint64) (map[uint64]*events.UndoneBy, error) {
	if len(seqs) == 0 || p.w.LastRollback <= seqs[0] {
		return nil, nil
	}
	search := p.ofTypes(kinds.RolledBack.Name, kinds.SlotLoaded.Name, kinds.WorldRewound.Name)
	search.From = seqs[0]
	search.NewestFirst = true
	m := marking{seqs: seqs, marks: map[uint64]*events.UndoneBy{}}
	reversed := map[ulid.ULID]bool{}
	kept := p.w.Seq
	for hit, err := range p.index.Hits(search) {
		if err != nil {
			return nil, err
		}
		opening := hit.Fact.GetRolledBack()
		switch {
		case hit.Seq > kept:
		case opening == nil:
			kept = kinds.EarlierSeq(hit.Fact)
		case len(hit.Record.BatchId) == len(ulid.ULID{}) && !reversed[ulid.ULID(hit.Record.BatchId)]:
			m.add(hit.Stamped())
			if id, err := ulid.ParseStrict(opening.Undoes); err == nil && len(reversed) < maxHeld {
				reversed[id] = true
			}
		}
	}
	return m.marks, nil
}

// marking is the progress of [Past.Undone].
type marking struct {
	seqs  []uint64
	marks map[uint64]*events.UndoneBy
	// wholly and partly are the marks of the rollback that is being read.
	wholly, partly *events.UndoneBy
}

func (m *marking) add(event *events.Event) {
	if m.wholly.GetId() != event.BatchId {
		m.wholly = &events.UndoneBy{Id: event.BatchId}
		m.partly = &events.UndoneBy{Id: event.BatchId, Partly: true}
	}
	// The event that opens the rollback is read last.
	m.wholly.Seq = event.Seq
	m.partly.Seq = event.Seq
	m.mark(event.GetRolledBack().Undone, m.wholly)
	m.mark(event.GetRolledBack().PartlyUndone, m.partly)
}

// mark lets the newest rollback that undid all of an event stand, or else the newest that undid some.
func (m *marking) mark(set *events.SeqSet, by *events.UndoneBy) {
	for seq := range undo.Seqs(set) {
		if seq > m.seqs[len(m.seqs)-1] {
			return
		}
		_, isAsked := slices.BinarySearch(m.seqs, seq)
		if earlier := m.marks[seq]; isAsked && (earlier == nil || earlier.Partly && !by.Partly) {
			m.marks[seq] = by
		}
	}
}

// MarkUndone gives stamped events their undone_by.
func (p *Past) MarkUndone(list []*events.Event) error {
	seqs := make([]uint64, len(list))
	for i, event := range list {
		seqs[i] = event.Seq
	}
	slices.Sort(seqs)
	marks, err := p.Undone(seqs)
	for _, event := range list {
		event.UndoneBy = marks[event.Seq]
	}
	return err
}
