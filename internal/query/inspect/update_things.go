package inspect

import (
	"iter"
	"slices"
	"strings"

	"github.com/coppice/coppice/internal/model/world"
)

// Thing is the record of an actor, an area or a trigger.
type Thing struct {
	// Kind is actor, area or trigger. A namesake may also be a component or a uid.
	Kind  string `json:"kind"`
	Level string `json:"level"`
	Name  string `json:"name"`

	// made is set if play has brought it, so that it is gone without its record.
	made bool
}

func thingsOf(w *world.World) iter.Seq[Thing] {
	var things []Thing
	for key, level := range w.Levels.All() {
		for name, record := range level.Actors.All() {
			if !record.IsAbsence() {
				things = append(things, Thing{"actor", string(key), string(name), record.IsUndesigned()})
			}
		}
		for name, record := range level.Areas.All() {
			things = append(things, Thing{"area", string(key), string(name), record.Placed != nil})
		}
		for name, record := range level.Triggers.All() {
			things = append(things, Thing{"trigger", string(key), string(name), record.Placed != nil})
		}
	}
	return slices.Values(things)
}

// numbered lists the things with a number after their names, components added in play and uids among them.
func numbered(w *world.World) []Thing {
	things := slices.Collect(thingsOf(w))
	for level, state := range w.Levels.All() {
		for id, table := range state.Tables.All() {
			things = append(things, Thing{Kind: "component", Level: string(level), Name: id.Component})
			for _, record := range table.Records(world.Added).All() {
				if uid := record.Details().UID; strings.Contains(uid, "~") {
					things = append(things, Thing{Kind: "uid", Level: string(level), Name: uid})
				}
			}
		}
	}
	return slices.DeleteFunc(things, func(thing Thing) bool { return !strings.Contains(thing.Name, "~") })
}

// namesakes lists the records that are kept under a number, since another has their name (U9).
func namesakes(before, after *world.World) []Thing {
	had := map[string]bool{}
	for _, thing := range numbered(before) {
		had[thing.Name] = true
	}
	things := append([]Thing{}, numbered(after)...)
	return slices.DeleteFunc(things, func(thing Thing) bool { return had[thing.Name] })
}

// countRelocated counts the things that have another level or name after an update.
func countRelocated(before, after *world.World) int {
	had := map[Thing]bool{}
	for thing := range thingsOf(before) {
		had[thing] = true
	}
	n := 0
	for thing := range thingsOf(after) {
		if !had[thing] {
			n++
		}
	}
	return n
}

// orphanedTools lists the records of designed areas and triggers that the update takes from the design.
func orphanedTools(before, after *world.World) ([]Thing, error) {
	already, err := toolsWithoutDesign(before)
	if err != nil {
		return nil, err
	}
	orphans, err := toolsWithoutDesign(after)
	return slices.DeleteFunc(orphans, func(thing Thing) bool { return slices.Contains(already, thing) }), err
}

func toolsWithoutDesign(w *world.World) ([]Thing, error) {
	things := []Thing{}
	for thing := range thingsOf(w) {
		if thing.made || thing.Kind == "actor" {
			continue
		}
		level, err := w.Manifest.Level(thing.Level)
		if err != nil {
			return nil, err
		}
		if thing.Kind == "area" && level.Area(thing.Name) == nil || thing.Kind == "trigger" && level.Trigger(thing.Name) == nil {
			things = append(things, thing)
		}
	}
	return things, nil
}

func countAttachments(w *world.World) int {
	n := 0
	for _, level := range w.Levels.All() {
		n += len(level.Attachments())
	}
	return n
}
