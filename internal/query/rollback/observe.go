package rollback

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/things"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// change is what some facts did to one thing.
type change struct {
	before, after things.Thing
}

// observe folds facts, and returns what they have changed.
func (t *Trace) observe(facts []logged) ([]change, error) {
	if from, to, is := instanceSites(facts[0].Event); is && len(facts) == 1 {
		return t.observeInstance(facts, from, to)
	}
	before := t.w.Freeze()
	if err := t.foldAll(facts); err != nil {
		return nil, err
	}
	old, fresh := things.In(before), things.In(t.w)
	changes := changesBetween(old, fresh)
	return changes, cmp.Or(old.Err(), fresh.Err())
}

// instanceSites returns the site that a fact about one instance finds it at, and the one that it leaves it at.
func instanceSites(fact *events.Event) (from, to undo.Site, is bool) {
	kind := kinds.Of(fact)
	if kind.HasEntries() || kind.Writes != traits.Writes_instance && kind.Writes != traits.Writes_new_instance {
		return from, to, false
	}
	for touched := range kinds.Touches(fact) {
		table := world.TableID{Actor: touched.Actor, Component: touched.Component, Mesh: touched.Mesh}
		key := world.KeyOf(geom.At(touched.At), touched.Nth)
		from = undo.InstanceSite(fact.Level, table, world.ListOf(touched.Added, touched.Unmatched), key)
	}
	to = from
	// An added instance's key is its own place, so a move gives it another.
	if e := fact.GetInstanceChanged(); e.GetAdded() && len(e.To) > 0 {
		to.Key = world.KeyOf(geom.At(e.To), e.ToNth)
	}
	return from, to, true
}

// observeInstance spares the commonest facts the freezing of the world.
func (t *Trace) observeInstance(facts []logged, from, to undo.Site) ([]change, error) {
	view := things.In(t.w)
	var c change
	c.before, _ = view.At(from)
	if err := t.foldAll(facts); err != nil {
		return nil, err
	}
	c.after, _ = view.At(to)
	if !c.before.HasRecord() {
		c.before = c.after.Blank()
	}
	if !c.after.HasRecord() {
		c.after = c.before.Blank()
	}
	return []change{c}, nil
}

// changesBetween pairs the records that differ between two views by their things.
func changesBetween(old, fresh *things.View) []change {
	var changes []change
	index := map[things.ID]int{}
	of := func(thing *things.Thing) *change {
		if _, known := index[thing.ID]; !known {
			index[thing.ID] = len(changes)
			changes = append(changes, change{before: nearby(old, thing), after: nearby(fresh, thing)})
		}
		return &changes[index[thing.ID]]
	}
	for site := range things.ChangedSites(old.World, fresh.World) {
		was, wasThere := old.Recorded(site)
		is, isThere := fresh.Recorded(site)
		isDetached := wasThere && isThere && site.IsTool() && was.Seq() == is.Seq() && was.ID != is.ID
		if isDetached {
			changes = append(changes, change{was, is})
			continue
		}
		if wasThere {
			of(&was).before = was
		}
		if isThere {
			of(&is).after = is
		}
	}
	return changes
}

// nearby is [things.View.Find] for a thing whose record, if it has one, is among those that have changed.
// So it needs no search for what play has made.
func nearby(view *things.View, thing *things.Thing) things.Thing {
	if thing.ID.Origin != 0 || thing.ID.Actor.Origin != 0 {
		return thing.Blank()
	}
	return view.Find(thing)
}

// note has the entry of a thing follow a change.
func (t *Trace) note(c *change, by *cause) {
	e := t.entries[c.before.ID]
	if c.before.ID != c.after.ID {
		t.rekey(e, &c.after)
		return
	}
	// A fact that only times, carries or detaches a record leaves it its seq, and is nobody's write.
	isSilent := c.before.Seq() != 0 && c.before.Seq() == c.after.Seq() && c.before.IsThere() == c.after.IsThere()
	// A move only carries what an actor holds. But it drops what an earlier namesake has left in the other level.
	isCarried := by.isMove && c.before.Kind != undo.Actor && (c.after.HasRecord() || c.after.IsTool())
	isCarried = isCarried && (!c.after.IsTool() || c.after.Owner.IsActor()) // Nor a designed one that a carried one had replaced.
	if isSilent || isCarried || e == nil && !by.picked && !by.isKept {
		return
	}
	pair := things.Compare(&c.before, &c.after)
	parts := pair.Differing()
	if len(parts) == 0 {
		return
	}
	if e == nil {
		e = &entry{earlier: c.before, marks: map[things.Part]*mark{}}
		t.entries[c.before.ID] = e
	}
	view := things.In(t.w)
	if by.isMove && c.after.Seq() != 0 { // Each of the family has a fact of its own.
		own := *by
		own.Seq = c.after.Seq()
		by = &own
		// An actor that leaves home leaves its designed parent, although neither record names one.
		isChild := c.before.Kind == undo.Actor && view.Live(&c.before).Described().GetParent() != ""
		if by.picked && isChild && !slices.Contains(parts, things.Parent) {
			parts = append(parts, things.Parent)
		}
	}
	if by.picked {
		e.notePicked(view, pair, parts, by)
	} else {
		e.noteOther(view, pair, parts, by)
	}
	if len(e.marks) == 0 {
		delete(t.entries, c.before.ID)
	}
}

// rekey has the entry, if there is one, follow an area or a trigger that has lost its carrier.
func (t *Trace) rekey(e *entry, detached *things.Thing) {
	if e == nil {
		return
	}
	delete(t.entries, e.earlier.ID)
	e.earlier.ID = detached.ID
	e.earlier.Owner = detached.Owner
	e.earlier.Site = detached.Site
	if e.earlier.Area.Placed != nil {
		e.earlier.Area = e.earlier.Area.Detached()
	}
	if e.earlier.Trigger.Placed != nil {
		e.earlier.Trigger = e.earlier.Trigger.Detached()
	}
	e.succeed(t.entries[detached.ID])
	t.entries[detached.ID] = e
}
