package inspect

import (
	"iter"
	"slices"
	"strings"

	"github.com/coppice/coppice/internal/model/world"
)

// Thing is the record of an actor, an area or a trigger.
type Thing struct {
	// Kind is actor, area or trigger.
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

// namesakes lists the records that are kept under a number, since another has their name (U9).
func namesakes(before, after *world.World) []Thing {
	had := map[string]bool{}
	for thing := range thingsOf(before) {
		had[thing.Name] = true
	}
	things := []Thing{}
	for thing := range thingsOf(after) {
		if strings.Contains(thing.Name, "~") && !had[thing.Name] {
			things = append(things, thing)
		}
	}
	return things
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
