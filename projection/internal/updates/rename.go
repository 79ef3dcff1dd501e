package updates

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/world"
)

// renames are one update's. They apply all at once and speak of the old names, so two names can swap (U6).
type renames map[renamed][]*events.Rename

type renamed struct {
	of   events.Renamed_Value
	from string
}

func index(list []*events.Rename) renames {
	r := renames{}
	for _, rename := range list {
		key := renamed{rename.Of, rename.From}
		r[key] = append(r[key], rename)
	}
	return r
}

// find returns the first rename of a name within a level and an actor, or nil.
func (r renames) find(of events.Renamed_Value, name, level, actor string) *events.Rename {
	for _, rename := range r[renamed{of, name}] {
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

func (r renames) table(w *world.World, level string, id world.TableID) (string, world.TableID, error) {
	newLevel, actor := r.actor(level, id.Actor)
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
	// Everything leaves before anything arrives, so that names can swap.
	var arrivals []func()
	for name, level := range before.Levels.All() {
		from := string(name)
		for id := range level.Tables.All() {
			to, newID, err := r.table(w, from, id)
			if err != nil {
				return err
			}
			if to != from || newID != id {
				noteOldKeys(w, from, id, newID)
				moved := *w.Level(from).Tables.At(id)
				w.SetTable(from, id, nil)
				arrivals = append(arrivals, func() { merge(w, to, newID, &moved) })
			}
		}
		if to := r.level(from); to != from {
			w.Levels.Delete(w.Owner, name)
			arrivals = append(arrivals, func() { arrive(w, to, level) })
		}
	}
	for _, arrival := range arrivals {
		arrival()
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

// arrive adds what a renamed level has beside its tables to the level under its new name.
func arrive(w *world.World, name string, from *world.Level) {
	level := w.EditLevel(name)
	for areaName, area := range from.Areas.All() {
		if !level.Areas.Has(areaName) {
			level.Areas.Set(w.Owner, areaName, area)
		}
	}
	level.Left, level.AfterLoad = cmp.Or(level.Left, from.Left), level.AfterLoad || from.AfterLoad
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
