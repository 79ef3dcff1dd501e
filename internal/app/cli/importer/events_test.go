package importer_test

import (
	"slices"
	"testing"

	"github.com/coppice/coppice/internal/app/cli/importer"
)

const (
	entered = `{"level": "Forêt", "level_entered": {}}`
	ticked  = `{"clock_advanced": {"play_time": 5}}`
)

func TestEventsAsEditorsSaveThem(t *testing.T) {
	texts := savings(t, entered+"\n"+ticked+"\n")
	texts["an array"] = "[" + entered + ",\n" + ticked + "]"
	texts["joined files"] = "\ufeff" + entered + "\n\ufeff" + ticked
	for name, text := range texts {
		t.Run(name, func(t *testing.T) {
			entries, err := importer.Events(file("e.jsonl", text))
			if len(entries) != 2 {
				t.Fatalf("got %d events and error %v", len(entries), err)
			}
			wantMessage(t, entries[0].Event, nil, entered)
			wantMessage(t, entries[1].Event, nil, ticked)
		})
	}
}

func TestEventsKnowTheirLines(t *testing.T) {
	entries, err := importer.Events(file("e.json", "[\r\n\r\n{\r\n\"world_wiped\": {}\r\n},\r\n"+ticked+"]"))
	var lines []int
	for _, entry := range entries {
		lines = append(lines, entry.Line)
	}
	if !slices.Equal(lines, []int{3, 6}) {
		t.Errorf("got lines %v and error %v", lines, err)
	}
}

// refusedEvents maps the second line of three to the file's error.
var refusedEvents = map[string]string{
	`{"clock_advanced": {"play_time": 5}`:   "e.jsonl:2:1: what starts here is never closed",
	`{"level": "Forest`:                     "e.jsonl:2:1: what starts here is never closed",
	`{"tree_felled": {}}`:                   `e.jsonl:2:2: unknown field "tree_felled"`,
	`{"play_time": "soon"}`:                 `e.jsonl:2:15: play_time: expected a number, found "soon"`,
	`{"level_left": null}`:                  "e.jsonl:2:1: has no type",
	`{"level_left": {}}`:                    "e.jsonl:2:1: level: is missing",
	`{"seq": "4", "world_wiped": {}}`:       "e.jsonl:2:1: seq: is set by the service",
	`{"level": "A", "level_built": {}}`:     "e.jsonl:2:1: level_built is written by the service itself",
	`{"rules_set": {"reset_clock": "sun"}}`: `e.jsonl:2:31: reset_clock: "sun" is not a choice; use play_time, game_time`,
	ticked + ",":                            `e.jsonl:2:37: expected "{", found ","`,
}

func TestBrokenEventsAreRefused(t *testing.T) {
	for line, want := range refusedEvents {
		_, err := importer.Events(file("e.jsonl", entered+"\n"+line+"\n"+ticked))
		wantRefusal(t, err, want)
	}
}
