package rollback

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/query/things"
)

// entry is what the trace knows of one thing.
type entry struct {
	// earlier is the thing as it would be without the picked events. Only its marked parts count.
	earlier things.Thing
	marks   map[things.Part]*mark
	// ofPlayer is set if the last picked event had a player.
	ofPlayer bool
	// why is set if no event of the thing was picked for its own sake.
	why string
	// mayNumber is set once an update has brought it to a level in which its name may be taken.
	mayNumber bool
	// gives is the seq of a displaced record that is to leave this thing, and takes that of one that is to come to it.
	gives, takes uint64
}

// mark is on a part that picked events have written. It is also on one that
// others have, if the thing has come or gone, since the two then go together.
type mark struct {
	// writes are the picked ones since anyone else last set the part.
	writes []write
	// isNumber is set if the part was a number before and after each, and isSum if each only added to it.
	isNumber, isSum bool
	// isShifted is set once someone else has added to it. It then goes back by the writes' amounts, and not to its value.
	isShifted bool
	// repairs are the rollbacks among those.
	repairs []*repair

	// obstacle is the last event that has set the part since, or nil. left is the part as the writes left it.
	obstacle *cause
	left     proto.Message
	// isMended is set if the part has been as it was earlier since. Whatever came then is not the writes' doing.
	isMended bool
	// followsPlace is set on playheads that the writes only took to another level's clock. They go back with the
	// actor's place, and are never a conflict of their own.
	followsPlace bool
	// crossesLevels is set if one of the writes took the thing to another level.
	crossesLevels bool
}

// write is a picked event, and what it added to a number. It has no seq if it is an update's side effect (displaced.go).
type write struct {
	seq    uint64
	amount float64
}

func (e *entry) clone() *entry {
	copied := *e
	copied.marks = make(map[things.Part]*mark, len(e.marks))
	for part, m := range e.marks {
		copied.marks[part] = m.clone()
	}
	return &copied
}

func (m *mark) clone() *mark {
	twin := *m
	twin.writes = slices.Clip(m.writes)
	twin.repairs = slices.Clip(m.repairs)
	return &twin
}

func (e *entry) isMarked(part things.Part) bool { return e.marks[part] != nil }

// hasWrites reports whether anything is left of a picked event.
func (e *entry) hasWrites() bool {
	for _, m := range e.marks {
		if len(m.writes) > 0 && !m.isMended {
			return true
		}
	}
	return false
}

// isUntouched reports whether nobody else has written any of the marked parts since.
func (e *entry) isUntouched() bool {
	for _, m := range e.marks {
		if m.obstacle != nil || m.isShifted {
			return false
		}
	}
	return true
}

// succeed is for an area or a trigger that picked events have placed over another. While it had a carrier of its own
// the two were different things. Detached, it is the same, and so has the other's earlier self.
// It reports whether that is the case. Either may be nil.
func (e *entry) succeed(replaced *entry) bool {
	if e == nil || replaced == nil || e.earlier.HasRecord() || !e.hasWrites() {
		return false
	}
	if !replaced.earlier.IsPlacedTool() || !replaced.isUntouched() {
		return false
	}
	e.earlier = replaced.earlier
	for part, m := range replaced.marks {
		if !e.isMarked(part) {
			e.marks[part] = m
		}
	}
	return true
}

// notePicked marks the parts that a picked event has changed. Where someone else
// had written since, it begins anew: nothing is left there of the earlier writes.
func (e *entry) notePicked(view *things.View, pair things.Pair, parts []things.Part, by *cause) {
	parts, carried := partPlayheads(view, pair, parts)
	if place := e.marks[things.Place]; place != nil && place.obstacle != nil && slices.Contains(parts, things.Place) {
		maps.DeleteFunc(e.marks, func(_ things.Part, m *mark) bool { return m.followsPlace })
	}
	if len(e.marks) == 0 || by.why == "" {
		e.why = by.why
	}
	e.ofPlayer = by.Player != ""
	for _, part := range slices.Concat(parts, carried) {
		if m := e.marks[part]; m != nil && m.obstacle != nil && (m.followsPlace || slices.Contains(parts, part)) {
			delete(e.marks, part)
		}
	}
	if slices.Contains(parts, things.Being) { // The thing's other parts come and go with it.
		maps.DeleteFunc(e.marks, func(_ things.Part, m *mark) bool { return m.isMended })
	}
	e.earlier = view.Blend(pair.A, &e.earlier, e.isMarked)
	for _, part := range parts {
		m := e.marks[part]
		if m == nil {
			m = &mark{isNumber: true, isSum: true}
			e.marks[part] = m
		}
		amount, isNumber := amountOf(view, pair, part)
		m.isNumber = m.isNumber && isNumber
		m.isSum = m.isSum && by.adds(part)
		m.isShifted = m.isShifted && m.isNumber
		m.followsPlace = false
		m.crossesLevels = m.crossesLevels || pair.A.Level != pair.B.Level
		m.writes = append(m.writes, write{by.Seq, amount})
	}
	for _, part := range carried {
		if !e.isMarked(part) {
			e.marks[part] = &mark{writes: []write{{seq: by.Seq}}, followsPlace: true}
		}
	}
}

// movedPlayheads lists the parts of an actor that have playheads, if it has gone to another level. That has a clock of
// its own (E9), so they count as written even if their records are alike: the two clocks may drift apart.
func movedPlayheads(pair things.Pair) (parts []things.Part) {
	if pair.A.Actor == nil || pair.B.Actor == nil || pair.A.Level == pair.B.Level {
		return nil
	}
	for part, piece := range pair.PiecesA {
		state, _ := piece.(*events.ActorState)
		if handlers.HasPlayheads(state.GetEngine()) {
			parts = append(parts, part)
		}
	}
	return parts
}

// partPlayheads takes the parts in which a pair differs. It returns those that were set, and the playheads that
// have only gone on from where they were, on another level's clock.
func partPlayheads(view *things.View, pair things.Pair, parts []things.Part) (set, carried []things.Part) {
	moved := movedPlayheads(pair)
	if len(moved) == 0 {
		return parts, nil
	}
	set = slices.DeleteFunc(parts, func(part things.Part) bool { return slices.Contains(moved, part) })
	arrived := things.Compare(view.OnClockOf(pair.B.Level, pair.A), pair.B)
	for _, part := range moved {
		if arrived.Differs(part) {
			set = append(set, part)
		} else {
			carried = append(carried, part)
		}
	}
	return set, carried
}

// amountOf returns by how much a named value has grown, and reports whether it is a number at both ends.
func amountOf(view *things.View, pair things.Pair, part things.Part) (float64, bool) {
	if !part.IsValue() {
		return 0, false
	}
	before, wasNumber := view.Number(pair.A, part.Name)
	after, isNumber := view.Number(pair.B, part.Name)
	return after - before, wasNumber && isNumber
}

// noteOther notes an event that wasn't picked on the marks that it crosses.
func (e *entry) noteOther(view *things.View, pair things.Pair, parts []things.Part, by *cause) {
	if by.isMove { // It has only put the playheads on another clock.
		parts = slices.DeleteFunc(parts, things.Part.IsEngine)
	}
	e.earlier = view.Blend(pair.A, &e.earlier, e.isMarked)
	comesOrGoes := e.isMarked(things.Being) || slices.Contains(parts, things.Being)
	earlier := things.Compare(&e.earlier, pair.B)
	for _, part := range parts {
		m := e.marks[part]
		if m == nil && comesOrGoes {
			m = new(mark)
			e.marks[part] = m
		}
		if m == nil {
			continue
		}
		_, isNumber := amountOf(view, pair, part)
		if isNumber && !slices.Contains(parts, things.Being) && m.shiftBy(by, part) {
			continue
		}
		m.setBy(by, pair.PiecesA[part], pair.PiecesB[part], !earlier.Differs(part))
		if m.obstacle == nil && len(m.writes) == 0 {
			delete(e.marks, part)
		}
	}
	e.earlier = view.Blend(pair.B, &e.earlier, e.isMarked)
}

// shiftBy reports whether an event has only added to a number, and notes that. A rollback of other sums has.
func (m *mark) shiftBy(by *cause, part things.Part) bool {
	isSum := by.adds(part) || by.repair != nil && by.repair.bySums && m.isSum
	if m.obstacle != nil || !m.isNumber || !isSum {
		return false
	}
	m.isShifted = true
	if by.repair != nil {
		m.repairs = append(m.repairs, by.repair)
	}
	return true
}

// setBy notes an event that has set the part. isEarlier is set if that has made it as it was before the writes.
func (m *mark) setBy(by *cause, before, after proto.Message, isEarlier bool) {
	switch {
	case m.obstacle == nil:
		m.left = before
	case things.Equal(after, m.left) && (!m.isMended || by.repair != nil || len(m.writes) == 0):
		// What came since the writes has cancelled out, as a rollback and its undo do.
		m.obstacle = nil
		m.isMended = false
		return
	}
	m.obstacle = by
	m.isMended = m.isMended || isEarlier && len(m.writes) > 0
}

// open returns the writes that no rollback has given back.
func (m *mark) open() []write {
	var standing []*repair
	var reversed []string
	for _, r := range slices.Backward(m.repairs) {
		if !slices.Contains(reversed, r.id) {
			standing = append(standing, r)
			reversed = append(reversed, r.undoes)
		}
	}
	return slices.DeleteFunc(slices.Clone(m.writes), func(w write) bool {
		return slices.ContainsFunc(standing, func(r *repair) bool { return r.hasUndone(w.seq) })
	})
}

func (m *mark) seqs() (seqs []uint64) {
	for _, w := range m.open() {
		if w.seq != 0 {
			seqs = append(seqs, w.seq)
		}
	}
	return seqs
}
