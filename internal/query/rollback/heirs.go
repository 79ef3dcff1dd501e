package rollback

import (
	"slices"

	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/things"
)

// forkSeq is the one seq that all the records of a fork have, so it tells none of them apart.
const forkSeq = 1

// heirs finds the records that a passage has given other IDs. A record keeps its seq, and few share one.
type heirs struct {
	bySeq map[heirKey][]things.Thing
	// components lists those that weren't there before.
	components []things.Thing
}

type heirKey struct {
	kind undo.Kind
	seq  uint64
}

func heirsOf(before, after *things.View) heirs {
	h := heirs{bySeq: map[heirKey][]things.Thing{}}
	for site := range things.ChangedSites(before.World, after.World) {
		thing, has := after.Recorded(site)
		if !has || thing.ID.Origin != 0 {
			continue
		}
		if thing.Kind != undo.Component {
			key := heirKey{thing.Kind, thing.Seq()}
			h.bySeq[key] = append(h.bySeq[key], thing)
		} else if was := before.Find(&thing); !was.HasRecord() {
			h.components = append(h.components, thing)
		}
	}
	return h
}

// of returns what has come of a record, if the passage has touched it and there is no doubt.
func (h heirs) of(was *things.Thing) (things.Thing, bool) {
	if !was.HasRecord() || was.IsValue() {
		return things.Thing{}, false
	}
	candidates := h.bySeq[heirKey{was.Kind, was.Seq()}]
	if len(candidates) != 1 || was.Seq() == forkSeq {
		return things.Thing{}, false
	}
	return candidates[0], true
}

// readComponent is for a component that was added in play. It has no seq to be told by, and a regrid may make
// several of it. So the entry goes to each that has its name today, in the world or among the earlier selves.
func (c *carrier) readComponent(passed *things.View, e *entry, h heirs, entries map[things.ID]*entry) {
	old := e.earlier
	if owner, stands := c.before.Where(old.Owner); stands {
		old.Level = owner.Level
		old.Table.Actor = owner.Table.Actor
	}
	updates := min(len(c.before.World.Updates), len(c.after.World.Updates))
	_, table, err := records.NamesToday(c.after.World, updates, old.Level, old.Table)
	c.after.Check(err)
	var successors []things.Thing
	if kept := c.after.Find(&old); kept.HasRecord() {
		successors = append(successors, kept)
	}
	if was := c.before.Find(&old); was.HasRecord() {
		successors = append(successors, h.components...)
	} else {
		successors = componentsIn(passed)
	}
	for _, successor := range successors {
		isOwn := successor.Owner == old.Owner || successor.Owner.Origin+old.Owner.Origin == 0 && c.mayInherit(&old, &successor)
		if !isOwn || successor.Table.Component != table.Component || successor.Table.Mesh != table.Mesh {
			continue
		}
		heir := e.clone()
		heir.earlier = successor.Blank()
		heir.earlier.InPlay = old.InPlay
		entries[successor.ID] = heir
	}
}

// mayInherit reports whether the passage may have taken a placed actor's component to another placed actor.
func (c *carrier) mayInherit(old, successor *things.Thing) bool {
	w := c.after.World
	updates := min(len(c.before.World.Updates), len(w.Updates))
	level, table, err := records.NamesToday(w, updates, old.Owner.Home, world.TableID{Actor: old.Owner.Name})
	c.after.Check(err)
	if successor.Owner == (things.ActorID{Home: level, Name: table.Actor}) {
		return true
	}
	mapName, err := w.Manifest.MapOf(successor.Owner.Home)
	c.after.Check(err)
	wasOf, err := c.before.World.Manifest.MapOf(old.Owner.Home)
	c.after.Check(err)
	return wasOf == mapName && slices.ContainsFunc(w.Updates[updates:], func(u world.Update) bool {
		return slices.Contains(u.Regridded(), mapName)
	})
}

func componentsIn(view *things.View) (components []things.Thing) {
	for name, level := range view.World.Levels.All() {
		for id, table := range level.Tables.All() {
			if table.InPlay {
				component, _ := view.At(undo.Site{Kind: undo.Component, Level: string(name), Table: id})
				components = append(components, component)
			}
		}
	}
	return components
}
