package records

import (
	"cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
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

// Rename has all of a world follow one update's renames. [Reconcile] must follow.
// Unless detaching is nil, what the renames part from its owner is detached (C3).
func Rename(w *world.World, list []*events.Rename, detaching *Detaching) error {
	r := index(list)
	for _, kind := range liveKinds {
		kind.rename(w, r)
	}
	if err := renameSaves(w, r); err != nil {
		return err
	}
	return RenameSaved(w, list, detaching)
}

// RenameSaved is [Rename] for just what a slot keeps, which a load has to catch up (U7).
func RenameSaved(w *world.World, list []*events.Rename, detaching *Detaching) error {
	r := index(list)
	for _, kind := range savedKinds {
		kind.rename(w, r)
	}
	var arrivals []func()
	var ties []tie
	for name, level := range w.Freeze().Levels.All() {
		m := move{renames: r, w: w, from: string(name), level: level, arrivals: &arrivals}
		if detaching != nil {
			ties = append(ties, m.ties()...)
		}
		for _, kind := range levelKinds {
			if err := kind.rename(m); err != nil {
				return err
			}
		}
		if m.to() != m.from {
			w.Levels.Delete(w.Owner, name)
		}
	}
	for _, arrive := range arrivals {
		arrive()
	}
	if err := houseVisitors(w); err != nil {
		return err
	}
	if detaching == nil {
		return nil
	}
	return detaching.detachParted(w, r, list, ties)
}

// NamesToday returns today's names for a table that was so named after a number of the world's updates.
func NamesToday(w *world.World, updates int, level string, id world.TableID) (string, world.TableID, error) {
	for _, list := range w.Updates[updates:] {
		m := move{renames: index(list), w: w, from: level, level: w.Level(level)}
		var err error
		if level, id, err = m.table(id); err != nil {
			return "", id, err
		}
	}
	return level, id, nil
}

// move is one level's share of an update's renames. Each record that gets
// another name is taken out at once, and put under that name later, when
// everything has left. So two names can swap. Where two records then meet under
// one name, the one that was written last stays.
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

// toolLevel returns where a tool's record goes and, for one placed in play, its
// carrier's new name. A designed tool goes where today's design has it on a moved actor.
func (m move) toolLevel(carrier string, placed bool, designedCarrier func(*design.Level) string) (level, newCarrier string, err error) {
	if placed {
		level, newCarrier = m.actorName(carrier)
		return level, newCarrier, nil
	}
	for _, rename := range m.moves[m.from] {
		_, name := m.actor(m.from, rename.From)
		designed, err := m.w.Manifest.Level(rename.ToLevel)
		if err != nil || designedCarrier(designed) == name {
			return rename.ToLevel, "", err
		}
	}
	return m.to(), "", nil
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
