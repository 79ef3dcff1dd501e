package records

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
)

func (r renames) class(level, name string) string {
	return cmp.Or(r.find(events.Renamed_class, name, level, "").GetTo(), name)
}

func (r renames) classes(level string, names []string) []string {
	var renamed []string
	for _, name := range names {
		renamed = append(renamed, r.class(level, name))
	}
	return renamed
}

// renameClasses has spawned actors, and the filters of areas placed in play, follow the renames of classes.
// It comes after the other renames, which tell a spawned actor from a namesake by the design that it replaces.
func renameClasses(w *world.World, r renames) {
	r = r.classesAfterwards()
	if len(r.Renames) == 0 {
		return
	}
	for key, level := range w.Freeze().Levels.All() {
		name := string(key)
		for actor, record := range level.Actors.All() {
			renamed := r.withClasses(name, record)
			if renamed != record {
				w.SetActor(name, string(actor), renamed)
			}
		}
		for area, record := range level.Areas.All() {
			renamed := *record
			renamed.Placed = r.withFilters(name, record.Placed)
			if renamed.Placed != record.Placed {
				w.SetArea(name, string(area), renamed)
			}
		}
	}
}

// classesAfterwards returns only the renames of classes, narrowed by the names that their levels have after the update.
func (r renames) classesAfterwards() renames {
	var list []*events.Rename
	for _, rename := range r.Renames {
		if rename.Of == events.Renamed_class {
			list = append(list, &events.Rename{Of: rename.Of, From: rename.From, To: rename.To, Level: r.level(rename.Level)})
		}
	}
	return index(world.Update{Renames: list})
}

// withClasses returns record itself, which may be nil, unless it is of a spawned actor with a class that is renamed.
func (r renames) withClasses(level string, record *world.Actor) *world.Actor {
	if record == nil || !record.State.Spawned {
		return record
	}
	class := r.class(level, record.State.Class)
	bases := r.classes(level, record.State.BaseClasses)
	if class == record.State.Class && slices.Equal(bases, record.State.BaseClasses) {
		return record
	}
	renamed := record.Clone()
	renamed.State.Class = class
	renamed.State.BaseClasses = bases
	renamed.Design = record.Design.Reclassed(renamed.State)
	return renamed
}

// withFilters returns area itself, which may be nil, unless its filters list a class that is renamed.
func (r renames) withFilters(level string, area *events.Area) *events.Area {
	if area == nil {
		return nil
	}
	renamed := proto.CloneOf(area)
	if renamed.Filter != nil {
		renamed.Filter.Classes = r.classes(level, renamed.Filter.Classes)
	}
	if renamed.Except != nil {
		renamed.Except.Classes = r.classes(level, renamed.Except.Classes)
	}
	if proto.Equal(renamed, area) {
		return area
	}
	return renamed
}

// ClassToday returns the present name of a class that a level had after a number of the world's updates.
func ClassToday(w *world.World, updates int, level, class string) string {
	for _, update := range w.Updates[updates:] {
		r := index(update)
		class = r.class(level, class)
		level = r.level(level)
	}
	return class
}
