package updates

import (
	"cmp"
	"errors"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
)

// renames are one update's. They apply all at once and speak of the old names, so two names can swap (U6).
type renames struct {
	byName map[renamed][]*events.Rename
	moves  map[string][]*events.Rename
}

type renamed struct {
	of   events.Renamed_Value
	from string
}

func index(list []*events.Rename) renames {
	r := renames{map[renamed][]*events.Rename{}, movesByLevel(list)}
	for _, rename := range list {
		key := renamed{rename.Of, rename.From}
		r.byName[key] = append(r.byName[key], rename)
	}
	return r
}

// find returns the first rename of a name within a level and an actor, or nil.
func (r renames) find(of events.Renamed_Value, name, level, actor string) *events.Rename {
	for _, rename := range r.byName[renamed{of, name}] {
		if (rename.Level == "" || rename.Level == level) && (rename.Actor == "" || rename.Actor == actor) {
			return rename
		}
	}
	return nil
}

func (r renames) level(name string) string {
	return cmp.Or(r.find(events.Renamed_level, name, "", "").GetTo(), name)
}

func (r renames) actor(level, name string) (newLevel, newName string) {
	rename := r.find(events.Renamed_actor, name, level, "")
	return cmp.Or(rename.GetToLevel(), r.level(level)), cmp.Or(rename.GetTo(), name)
}

func (m move) table(id world.TableID) (string, world.TableID, error) {
	r, w, level := m.renames, m.w, m.from
	newLevel, actor := m.actorName(id.Actor)
	component := r.find(events.Renamed_component, id.Component, level, id.Actor)
	// A design read from a table names each component after its mesh.
	mesh := r.find(events.Renamed_mesh, cmp.Or(id.Mesh, id.Component), level, id.Actor)
	newID := world.TableID{Actor: actor, Component: cmp.Or(component.GetTo(), id.Component), Mesh: id.Mesh}
	if mesh == nil {
		return newLevel, newID, nil
	}
	if id.Mesh != "" {
		newID.Mesh = mesh.To
	}
	designed, err := w.ActorOf(newLevel, actor)
	if namesake := designed.Component(id.Component); component == nil && id.Component == mesh.From && (namesake == nil || namesake.Mesh != mesh.To) {
		newID.Component = mesh.To
	}
	return newLevel, newID, err
}

// Rename has the saved part of a world follow one update's renames. [Reconcile] must follow.
func Rename(w *world.World, list []*events.Rename) error {
	if len(list) == 0 {
		return nil
	}
	r, before := index(list), w.Freeze()
	var arrivals []func()
	for name, level := range before.Levels.All() {
		m := move{r, w, string(name), level, &arrivals}
		if err := errors.Join(m.tables(), m.tools()); err != nil {
			return err
		}
		m.actors()
		if to := r.level(m.from); to != m.from {
			w.Levels.Delete(w.Owner, name)
			m.later(func() { carryVisit(w, to, level) })
			m.later(func() { m.collections(to) })
		}
	}
	for _, arrive := range arrivals {
		arrive()
	}
	return nil
}

func (m move) tables() error {
	for id := range m.level.Tables.All() {
		to, newID, err := m.table(id)
		if err != nil {
			return err
		}
		if to != m.from || newID != id {
			noteOldKeys(m.w, m.from, id, newID)
			moved := *m.w.Level(m.from).Tables.At(id)
			m.w.SetTable(m.from, id, nil)
			m.later(func() { merge(m.w, to, newID, &moved) })
		}
	}
	return nil
}

func noteOldKeys(w *world.World, level string, id, newID world.TableID) {
	w.EditTable(level, id, func(table *world.Table) {
		for _, list := range world.Lists {
			for _, key := range table.Records(list).Keys() {
				table.Put(list, key, rekeyed(table.Records(list).At(key), id, key, newID, key))
			}
		}
	})
}

// carryVisit gives a renamed level's leave time and builds to the level under its new name.
func carryVisit(w *world.World, name string, from *world.Level) {
	level := w.EditLevel(name)
	level.Left, level.AfterLoad, level.LastBuild = cmp.Or(level.Left, from.Left), max(level.AfterLoad, from.AfterLoad), max(level.LastBuild, from.LastBuild)
	level.Builds = slices.Concat(level.Builds, from.Builds)
	slices.SortStableFunc(level.Builds, func(a, b world.Build) int { return cmp.Compare(a.Seq, b.Seq) })
}

// renamePresence keeps shards in a level that an update renames under them.
func renamePresence(w *world.World, list []*events.Rename) {
	r, before := index(list), w.Freeze()
	for name := range before.Present.All() {
		if r.level(string(name)) != string(name) {
			w.Present.Delete(w.Owner, name)
		}
	}
	for name, presence := range before.Present.All() {
		if to := world.Name(r.level(string(name))); to != name {
			presence.Shards = slices.Compact(slices.Sorted(slices.Values(slices.Concat(presence.Shards, w.Present.At(to).Shards))))
			w.Present.Set(w.Owner, to, presence)
		}
	}
}
