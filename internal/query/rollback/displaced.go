package rollback

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/planner"
	"github.com/coppice/coppice/internal/query/things"
)

// In an update, records compete. Two may want one instance or one name, and the loser goes to another cell, stays
// unmatched or gets a number (U1, U9, U10). An actor that arrives in a level takes over the unmatched records that are
// kept there under its name. So a picked event can displace a record that it never wrote.
//
// The trace finds those by experiment. It takes the picked events' effects out of a copy of the world, has that undergo
// the same passage, and compares the results. A record that no picked event wrote, and that has ended in two places,
// is displaced. The place that it has *gives* it, and the one that it would have had *takes* it: each gets an entry.
//
// The invariant: a record leaves the one place only if it comes to the other.

const whyDisplaced = "an update would have put it elsewhere, but for the picked events"

// passUnpicked returns what a passage makes of the world without the picked events. It is nil if that can't matter.
func (c *carrier) passUnpicked(ordered []*entry, pass passage) (*world.World, error) {
	before, after := c.before.World, c.after.World
	if before.Manifest.Hash() == after.Manifest.Hash() && len(before.Updates) == len(after.Updates) {
		return nil, nil
	}
	var changes []change
	for _, e := range ordered {
		if e.earlier.Kind != undo.Actor && !competes(&e.earlier) && !isAsDesigned(&e.earlier) || !e.isUntouched() {
			continue
		}
		now := c.before.Find(&e.earlier)
		earlier := c.before.Blend(&now, &e.earlier, e.isMarked)
		earlier.SetSeq(e.earlier.Seq())
		changes = append(changes, change{before: now, after: earlier})
	}
	if len(changes) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.turn(), b.turn()) })
	w := scratchCopy(before)
	for i := range changes {
		if err := unpick(w, &changes[i].before, &changes[i].after); err != nil {
			return nil, err
		}
	}
	w, err := pass(w)
	if err != nil {
		return nil, err
	}
	return w.Freeze(), nil
}

// competes reports whether a thing is of a level's design, and at home.
func competes(t *things.Thing) bool {
	return t.Kind != undo.Parameter && t.Level != "" && t.Level == t.ID.Actor.Home && !t.IsMade() && !t.IsPlacedTool()
}

// isAsDesigned reports whether a thing is a design instance without a record, wherever its actor is.
func isAsDesigned(t *things.Thing) bool {
	return t.Kind == undo.Instance && !t.IsMade() && !t.HasRecord()
}

// turn has records change before their actors move, and actors go before others need their names. An unmatched record
// returns last, or an actor that had its name would take it along.
func (c *change) turn() int {
	switch {
	case c.after.List == world.Unmatched && !c.before.HasRecord():
		return 3
	case c.after.Kind != undo.Actor:
		return 0
	case isGone(&c.after):
		return 1
	default:
		return 2
	}
}

func isGone(t *things.Thing) bool { return t.IsMade() && !t.HasRecord() }

// unpick makes a thing its earlier self, as far as that bears on where other records go. Nobody logs the world.
func unpick(w *world.World, now, earlier *things.Thing) error {
	switch {
	case now.Kind == undo.Actor:
		return unpickActor(w, now, earlier)
	case isAsDesigned(earlier):
		w.EditTable(now.Level, now.Table, func(table *world.Table) { table.Drop(now.List, now.Key) })
		return nil
	case !competes(now):
		return nil
	default:
		earlier.Site = now.Site
		return things.Put(w, earlier)
	}
}

// unpickActor leaves an actor as it is if its earlier name is taken.
func unpickActor(w *world.World, now, earlier *things.Thing) error {
	name := now.Table.Actor
	switch {
	case isGone(now) && isGone(earlier):
		return nil
	case isGone(earlier):
		w.SetActor(now.Level, name, nil)
		w.DropTablesOf(now.Level, name, "")
		return w.DetachFrom(now.Level, name)
	case isGone(now):
		name = earlier.Table.Actor
		if level := w.Level(earlier.Level); level.Actor(name) != nil || len(level.TableIDs(name, "")) > 0 {
			return nil
		}
	case now.Level != earlier.Level:
		if hasMoved, err := moveBack(w, now, earlier.Level); !hasMoved {
			return err
		}
	case !now.HasRecord() && w.Level(now.Level).Actor(name) != nil:
		return nil
	}
	if earlier.HasRecord() {
		earlier.EditActor().Actor = name
		earlier.Actor.Origin = earlier.ID.Actor.Origin
	}
	w.SetActor(earlier.Level, name, earlier.Actor)
	return nil
}

// moveBack reports whether the level has admitted the actor.
func moveBack(w *world.World, actor *things.Thing, level string) (bool, error) {
	live, err := w.FindActor(actor.Level, actor.Table.Actor)
	if err != nil {
		return false, err
	}
	code, _, err := records.WhyNotAdmitted(w, actor.Level, live, level)
	if code != "" || err != nil {
		return false, err
	}
	err = records.Move(w, actor.Level, records.MoveOf(live, actor.Level, level, nil))
	return err == nil, err
}

// markParted is for an actor of play's whose parent the picked events have changed. A regrid takes a child along with
// its parent (U12), so its level is then their doing too.
func (c *carrier) markParted(entries map[things.ID]*entry) {
	for _, e := range entries {
		parent := e.marks[things.Parent]
		if parent == nil || e.isMarked(things.Place) || !e.earlier.HasRecord() || !e.earlier.Actor.IsUndesigned() {
			continue
		}
		if now := c.after.Find(&e.earlier); now.HasRecord() && now.Level != e.earlier.Level {
			e.marks[things.Place] = &mark{writes: slices.Clip(parent.writes), obstacle: parent.obstacle}
		}
	}
}

// reseat is for the earlier record of an instance that a probe has kept from its place. A probe stands for what the
// picked events did, so without them that place is free.
func (c *carrier) reseat(unpicked *things.View, entries map[things.ID]*entry) {
	ousted := map[uint64]*entry{}
	for _, e := range entries {
		if e.earlier.Kind != undo.Instance || !e.earlier.HasRecord() || !competes(&e.earlier) || !e.isUntouched() {
			continue
		}
		would, now := unpicked.Find(&e.earlier), c.after.Find(&e.earlier)
		if !would.HasRecord() && !now.HasRecord() && e.earlier.Seq() > forkSeq {
			ousted[e.earlier.Seq()] = e
		}
	}
	if len(ousted) == 0 {
		return
	}
	for site := range things.ChangedSites(unpicked.World, c.after.World) {
		would, _ := unpicked.At(site)
		e, probed := ousted[would.Seq()], entries[would.ID]
		if e == nil || site.Kind != undo.Instance || probed == nil || probed.earlier.HasRecord() || !probed.isUntouched() {
			continue
		}
		delete(ousted, would.Seq())
		delete(entries, e.earlier.ID)
		probed.earlier = would
		for part, m := range e.marks {
			if !probed.isMarked(part) {
				probed.marks[part] = m
			}
		}
	}
}

// displacement is one record as the passage has left it, and as it would have without the picked events. If the passage
// has dropped it, as a change that equals the design which it met, real is unpicked's place without a record.
type displacement struct{ real, unpicked things.Thing }

// noteDisplaced gives entries to the places that displaced records have, and should have.
func (c *carrier) noteDisplaced(unpicked *things.View, entries map[things.ID]*entry) {
	list := slices.DeleteFunc(c.displacements(unpicked), func(d displacement) bool { return entries[d.real.ID] != nil })
	for known := 0; known != len(list); { // One that stays may be in the way of the next.
		known = len(list)
		leaving := map[things.ID]bool{}
		for i := range list {
			if list[i].real.HasRecord() {
				leaving[list[i].real.ID] = true
			}
		}
		list = slices.DeleteFunc(list, func(d displacement) bool { return !c.hasRoom(&d, unpicked, entries, leaving) })
	}
	for i := range list {
		d := &list[i]
		taker := c.wishBack(entries, &d.unpicked)
		if d.real.ID != d.unpicked.ID { // Else it is dropped, or an added instance, which is one thing anywhere.
			taker.takes = d.real.Seq()
			c.wishBack(entries, new(unpicked.Find(&d.real))).gives = d.real.Seq()
		}
	}
	c.after.Check(unpicked.Err())
}

// displacements pairs the records in which the two results differ. A record keeps its seq, and few share one.
func (c *carrier) displacements(unpicked *things.View) (list []displacement) {
	type identity struct {
		heirKey
		origin uint64
	}
	here, there := map[identity][]things.Thing{}, map[identity][]things.Thing{}
	note := func(among map[identity][]things.Thing, t things.Thing) {
		if t.HasRecord() && (t.Kind == undo.Instance || competes(&t)) {
			key := identity{heirKey{t.Kind, t.Seq()}, t.ID.Origin}
			among[key] = append(among[key], t)
		}
	}
	for site := range things.ChangedSites(unpicked.World, c.after.World) {
		is, isThing := c.after.At(site)
		would, wouldBeThing := unpicked.At(site)
		if isSameThing(&is, &would) && is.Seq() == would.Seq() {
			continue
		}
		if isThing {
			note(here, is)
		}
		if wouldBeThing {
			note(there, would)
		}
	}
	for key, found := range here {
		if others := there[key]; len(found) == 1 && len(others) == 1 && !isSameThing(&found[0], &others[0]) {
			list = append(list, displacement{found[0], others[0]})
		}
	}
	isEarlierSelf := map[uint64]bool{}
	for _, e := range c.entries {
		isEarlierSelf[e.earlier.Seq()] = true
	}
	for key, others := range there {
		would := others[0]
		isDropped := len(others) == 1 && len(here[key]) == 0 && !isEarlierSelf[key.seq]
		if isDropped && would.Kind == undo.Instance && !would.IsAdded() {
			list = append(list, displacement{would.Blank(), would})
		}
	}
	slices.SortFunc(list, func(a, b displacement) int {
		return cmp.Or(things.Order(&a.real, &b.real), cmp.Compare(a.real.Seq(), b.real.Seq()))
	})
	return list
}

func isSameThing(a, b *things.Thing) bool {
	return a.ID == b.ID && (a.Kind != undo.Instance || a.Owner == b.Owner)
}

// hasRoom reports whether a displaced record can go to its own place, without the loss of what is to be there.
func (c *carrier) hasRoom(d *displacement, unpicked *things.View, entries map[things.ID]*entry, leaving map[things.ID]bool) bool {
	if d.real.IsAdded() {
		return true
	}
	e := entries[d.unpicked.ID]
	if e == nil {
		rival := c.after.Find(&d.unpicked)
		return !rival.HasRecord() || leaving[rival.ID]
	}
	swaps := things.Same(&e.earlier, new(unpicked.Find(&d.real)))
	return e.isUntouched() && (!e.earlier.HasRecord() || swaps)
}

// wishBack makes a thing the earlier self of its entry, and marks all in which it differs from the present.
func (c *carrier) wishBack(entries map[things.ID]*entry, earlier *things.Thing) *entry {
	e := entries[earlier.ID]
	if e == nil {
		e = &entry{marks: map[things.Part]*mark{}, why: whyDisplaced}
		entries[earlier.ID] = e
	}
	e.earlier = *earlier
	for _, part := range things.Compare(new(c.after.Find(earlier)), earlier).Differing() {
		if !e.isMarked(part) {
			e.marks[part] = &mark{writes: []write{{}}}
		}
	}
	return e
}

// takersOf returns the entries that take a displaced record, by its seq.
func takersOf(entries map[things.ID]*entry) map[heirKey]*entry {
	takers := map[heirKey]*entry{}
	for _, e := range entries {
		key := heirKey{e.earlier.Kind, e.takes}
		if rival := takers[key]; e.takes != 0 && (rival == nil || things.Order(&e.earlier, &rival.earlier) < 0) {
			takers[key] = e
		}
	}
	return takers
}

// strandedIn returns the entries between which a displaced record can't pass. Both ends then stay as they are, so that
// the record is neither lost nor doubled.
func strandedIn(entries map[things.ID]*entry, takers map[heirKey]*entry, force bool) map[*entry]bool {
	stranded := map[*entry]bool{}
	var givers []*entry
	for _, e := range entries {
		if e.gives != 0 && e.hasWrites() {
			givers = append(givers, e)
		}
	}
	for known := -1; known != len(stranded); { // An entry may give one record and take another.
		known = len(stranded)
		for _, giver := range givers {
			switch taker := takers[giver.given()]; {
			case taker == nil:
				stranded[giver] = true
			case stranded[giver], stranded[taker], !force && (!giver.isUntouched() || !taker.isUntouched()):
				stranded[giver] = true
				stranded[taker] = true
			}
		}
	}
	return stranded
}

func (e *entry) given() heirKey { return heirKey{e.earlier.Kind, e.gives} }

// keepStranded lists a stranded entry as a conflict.
func (j *judge) keepStranded() {
	if !j.hasWrites() {
		return
	}
	const why = "an update has parted two records that met here, and one of them has been written since"
	conflict := planner.Conflict{Now: j.now, Target: j.earlier, Why: why, Stays: true}
	if last := j.othersWork(); last != nil {
		conflict.Cause = last.Cause
	}
	j.planner.Conflict(conflict)
	for _, m := range j.marks {
		j.planner.Left(m.seqs())
	}
}
