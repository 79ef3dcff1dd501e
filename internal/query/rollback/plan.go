package rollback

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/coppice/coppice/internal/query/planner"
	"github.com/coppice/coppice/internal/query/things"
)

// Plan says what undoing the picked events would do to the world at the end of the log that the trace was given.
// With force, conflicts are still listed, but undone all the same.
func (t *Trace) Plan(force bool) (*planner.Preview, error) {
	if err := t.foldBatch(); err != nil {
		return nil, err
	}
	return planner.WithOutlook(force, t.plan)
}

func (t *Trace) plan(force bool) (*planner.Preview, error) {
	view := things.In(t.w.Freeze())
	p := planner.New(view, planner.Options{Force: force, Makers: t.makers})
	takers := takersOf(t.entries)
	stranded := strandedIn(t.entries, takers, force)
	for _, e := range t.entries {
		j := judge{entry: e, view: view, planner: p, force: force, now: view.Find(&e.earlier)}
		j.pair = things.Compare(&j.now, &e.earlier)
		j.taker = takers[e.given()]
		if stranded[e] {
			j.keepStranded()
		} else {
			j.run()
		}
	}
	preview, err := p.Plan()
	if err != nil {
		return nil, err
	}
	preview.Events = t.picked
	for _, kind := range slices.Sorted(maps.Keys(t.passed)) {
		preview.PassOver(t.passed[kind], "the filter also picks %d of %s, which is no player's doing and stays; "+
			"revert puts a place back whatever changed it", t.passed[kind], kind)
	}
	preview.PassOver(t.unpaired, "%d sums on players' records were in one batch with a picked sum, but for other "+
		"amounts, and stay; pick by player alone, or mend them", t.unpaired)
	return preview, nil
}

// judge turns one entry into a wish, a conflict, or both.
type judge struct {
	*entry
	view    *things.View
	planner *planner.Planner
	force   bool
	now     things.Thing
	// pair is of now and the earlier self.
	pair things.Pair
	// taker is the entry of the thing that this one's record is to go to, or nil.
	taker *entry
}

func (j *judge) run() {
	being := j.marks[things.Being]
	switch {
	case j.isBlocked(things.Being):
		j.whole(being.obstacle)
	case being != nil && being.obstacle == nil && j.goes():
		j.whole(j.othersWork())
	default:
		j.byParts()
	}
}

// goes reports whether the thing is there, and wouldn't be without the picked events.
func (j *judge) goes() bool {
	if j.now.IsPlacedTool() && !j.earlier.IsPlacedTool() { // Without a record it counts as designed, but may not be.
		if _, isDesigned := j.view.DesignedTool(&j.now); !isDesigned {
			return true
		}
	}
	return j.now.IsThere() && !j.earlier.IsThere()
}

// isBlocked reports whether a part isn't as it was earlier, and someone else has set it.
func (j *judge) isBlocked(part things.Part) bool {
	m := j.marks[part]
	return m != nil && m.obstacle != nil && !m.isMended && j.pair.Differs(part)
}

// othersWork returns the last event by which someone else has changed a thing that is to go, or nil.
func (j *judge) othersWork() (last *cause) {
	for _, m := range j.marks {
		isReaction := m.obstacle != nil && m.obstacle.Player == "" && j.ofPlayer
		if m.obstacle != nil && !isReaction && (last == nil || m.obstacle.Seq > last.Seq) {
			last = m.obstacle
		}
	}
	return last
}

// whole deals with a thing that comes or goes, and so can't be put back in part. obstacle may be nil.
func (j *judge) whole(obstacle *cause) {
	var seqs []uint64
	isOpen := false
	for _, m := range j.marks {
		if !m.isMended {
			seqs = append(seqs, m.seqs()...)
			isOpen = isOpen || len(m.open()) > 0
		}
	}
	target := j.view.Blend(&j.now, &j.earlier, func(part things.Part) bool {
		return j.isMarked(part) && !j.marks[part].isMended
	})
	isKept := !slices.ContainsFunc(slices.Collect(maps.Values(j.marks)), func(m *mark) bool { return len(m.writes) > 0 })
	if !isOpen && !isKept {
		return
	}
	if obstacle != nil && !isKept {
		j.planner.Conflict(planner.Conflict{Now: j.now, Target: target, Cause: obstacle.Cause})
	}
	if obstacle != nil && !j.force {
		j.planner.Left(seqs)
		j.planner.Keep(&j.now)
		return
	}
	j.wish(target, seqs, isKept)
}

// byParts puts back each part that nobody else has set since.
func (j *judge) byParts() {
	taken := map[things.Part]bool{}
	sums := map[string]float64{}
	var undone []uint64
	conflict := planner.Conflict{Now: j.now}
	for _, part := range slices.SortedFunc(maps.Keys(j.marks), things.Part.Compare) {
		m := j.marks[part]
		if len(m.open()) == 0 || m.obstacle != nil && !j.isBlocked(part) {
			continue
		}
		if m.followsPlace && (m.obstacle != nil || !taken[things.Place]) { // The place sorts before it.
			continue
		}
		sum, isSpent := j.givenBack(part, m)
		if m.obstacle != nil || isSpent {
			j.noteConflict(&conflict, part, m)
			if !j.force {
				j.planner.Left(m.seqs())
				continue
			}
		}
		undone = append(undone, m.seqs()...)
		taken[part] = true
		if m.isShifted && m.obstacle == nil {
			sums[part.Name] = sum
		}
	}
	if len(conflict.Parts) > 0 {
		conflict.Target = j.target(func(part things.Part) bool { return slices.Contains(conflict.Parts, part) }, nil)
		j.planner.Conflict(conflict)
	}
	if len(taken) > 0 {
		j.wish(j.target(func(part things.Part) bool { return taken[part] }, sums), undone, false)
	}
}

// givenBack returns a number less what the picked events added. If that much is no longer there, it is spent, and 0 is left.
func (j *judge) givenBack(part things.Part, m *mark) (sum float64, isSpent bool) {
	if !m.isShifted || m.obstacle != nil {
		return 0, false
	}
	sum, _ = j.view.Number(&j.now, part.Name)
	for _, w := range m.open() {
		sum -= w.amount
	}
	if earlier, _ := j.view.Number(&j.earlier, part.Name); sum < 0 && earlier >= 0 {
		return 0, true
	}
	return sum, false
}

func (j *judge) noteConflict(conflict *planner.Conflict, part things.Part, m *mark) {
	conflict.Parts = append(conflict.Parts, part)
	if m.obstacle == nil {
		conflict.Why = fmt.Sprintf("too little of %q is left to give back what was gained; it is spent", part.Name)
	} else if m.obstacle.Seq > conflict.Cause.Seq {
		conflict.Cause = m.obstacle.Cause
	}
}

// target returns the thing with some earlier parts, of which some numbers are given.
func (j *judge) target(takes func(things.Part) bool, sums map[string]float64) things.Thing {
	target := j.view.Blend(&j.now, &j.earlier, takes)
	for name, sum := range sums {
		if earlier, _ := j.view.Number(&j.earlier, name); sum != earlier && target.IsThere() {
			j.view.SetNumber(&target, name, sum)
		}
	}
	return target
}

func (j *judge) wish(target things.Thing, undoes []uint64, optional bool) {
	wish := planner.Wish{
		Target: target, Undoes: undoes, Why: j.why, Optional: optional, MayNumber: j.mayNumber, OfPlayer: j.ofPlayer,
	}
	if m := cmp.Or(j.marks[things.Being], j.marks[things.Place]); m != nil && len(m.writes) > 0 {
		wish.Since = m.writes[0].seq
	}
	if place := j.marks[things.Place]; place != nil {
		wish.ShiftsChildren = place.crossesLevels
	}
	if j.taker != nil {
		wish.Needs = j.taker.earlier.ID
	}
	j.planner.Wish(wish)
}
