package records

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/world"
)

// renames are one update's. They apply all at once and speak of the old names, so two names can swap (U6).
type renames struct {
	world.Update
	byName map[renamed][]*events.Rename
	moves  map[string][]*events.Rename
	// decided beats the renames. It holds where a regrid puts things, and the new names of namesakes.
	decided map[grid.Thing]decided
}

// decided is where one thing goes.
type decided struct {
	level, name string
	// tablesName is the name under which an actor's instances go there.
	tablesName string
}

func actorThing(level, name string) grid.Thing {
	return grid.Thing{Of: events.Renamed_actor, Level: level, Name: name}
}

type renamed struct {
	of   events.Renamed_Value
	from string
}

func index(update world.Update) renames {
	r := renames{Update: update, byName: map[renamed][]*events.Rename{}, moves: movesByLevel(update.Renames)}
	for _, rename := range update.Renames {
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
	to := r.thing(actorThing(level, name))
	return to.Level, to.Name
}

// thing returns the names that an actor, an area or a trigger of the design gets.
func (r renames) thing(from grid.Thing) grid.Thing {
	if to, has := r.decided[from]; has {
		return grid.Thing{Of: from.Of, Level: to.level, Name: to.name}
	}
	rename := r.find(from.Of, from.Name, from.Level, "")
	return grid.Thing{Of: from.Of, Level: cmp.Or(rename.GetToLevel(), r.level(from.Level)), Name: cmp.Or(rename.GetTo(), from.Name)}
}

// LevelAfter returns the name that one update's renames give a level, or a map.
func LevelAfter(list []*events.Rename, name string) string {
	return NameAfter([]world.Update{{Renames: list}}, events.Renamed_level, name)
}

// NameAfter returns what some updates make of a name, by the first rename of it in each, wherever that applies.
func NameAfter(updates []world.Update, of events.Renamed_Value, name string) string {
	for _, update := range updates {
		isOfIt := func(r *events.Rename) bool { return r.Of == of && r.From == name }
		if i := slices.IndexFunc(update.Renames, isOfIt); i >= 0 {
			name = update.Renames[i].To
		}
	}
	return name
}

// NamesToday returns today's names for a table that was so named after a number of the world's updates.
func NamesToday(w *world.World, updates int, level string, id world.TableID) (string, world.TableID, error) {
	for _, update := range w.Updates[updates:] {
		m := move{renames: index(update), w: w, from: level, level: w.Level(level)}
		var err error
		if level, id, err = m.table(id); err != nil {
			return "", id, err
		}
	}
	return level, id, nil
}

// move is one level's share of an update's renames. Each record that gets
// another name is taken out at once, and put under that name later, when
// everything has left. So two names can swap. Two records meet under one name only
// through a fact of the first release, and the one that was written last then stays.
type move struct {
	renames
	w    *world.World
	from string
	// level is as it was before the update.
	level    *world.Level
	arrivals *[]func()
}

func (m move) later(arrive func()) { *m.arrivals = append(*m.arrivals, arrive) }

// to returns the level's name after the update.
func (m move) to() string { return m.renames.level(m.from) }

// actorName gives a spawned actor's name no rename: it isn't the design's.
func (m move) actorName(name string) (newLevel, newName string) {
	if to, has := m.decided[actorThing(m.from, name)]; has {
		return to.level, to.name
	}
	if record := m.level.Actors.At(world.Name(name)); name == "" || record != nil && record.State.Spawned {
		return m.to(), name
	}
	home := m.designLevel(name)
	newLevel, newName = m.actor(home, name)
	if home != m.from { // A visitor stays where play has taken it (M5).
		newLevel = m.to()
	}
	return newLevel, newName
}

// tablesName is actorName for the records of an actor's instances.
func (m move) tablesName(actor string) (newLevel, newName string) {
	if to, has := m.decided[actorThing(m.from, actor)]; has {
		return to.level, to.tablesName
	}
	return m.actorName(actor)
}

// tool returns where the record of an area or a trigger goes and, for one placed in play, its carrier's new name.
func (m move) tool(of events.Renamed_Value, name, carrier string, placed bool) (to grid.Thing, newCarrier string, err error) {
	from := grid.Thing{Of: of, Level: m.from, Name: name}
	to = from
	if placed {
		to.Level, newCarrier = m.actorName(carrier)
	} else {
		to, err = m.designedTool(m.thing(from))
	}
	if decided, has := m.decided[from]; has {
		to.Level = decided.level
		to.Name = decided.name
	}
	return to, newCarrier, err
}

// designedTool has one go where today's design has it on an actor that the update moves.
func (m move) designedTool(renamed grid.Thing) (grid.Thing, error) {
	for _, rename := range m.moves[m.from] {
		designed, err := m.w.Manifest.Level(rename.ToLevel)
		carrier := designed.Trigger(renamed.Name).GetActor()
		if renamed.Of == events.Renamed_area {
			carrier = designed.Area(renamed.Name).GetActor()
		}
		if _, name := m.actor(m.from, rename.From); err != nil || carrier == name {
			renamed.Level = rename.ToLevel
			return renamed, err
		}
	}
	return renamed, nil
}

// movesByLevel lists, for each level, the renames that take an actor out of it.
func movesByLevel(list []*events.Rename) map[string][]*events.Rename {
	moves := map[string][]*events.Rename{}
	for _, rename := range list {
		if rename.ToLevel != "" {
			moves[rename.Level] = append(moves[rename.Level], rename)
		}
	}
	return moves
}
