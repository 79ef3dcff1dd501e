package importer_test

import (
	"strconv"
	"testing"

	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/app/cli/importer/space"
)

const richDesign = `{"map": "Isle", "actors": [{"name": "Camp", "tags": ["a"], "instances": {}, "components": [
	{"name": "Logs {\"at\":", "mesh": "Log", "custom_count": 2, "instances": [{"at": [1, 2, 3], "id": 0}]}]}],
	"areas": [{"name": "Base", "resets": "never", "enabled": false, "shapes": [{"sphere": {"center": [0, 0, 0]}}]}]}`

func TestJSONDesignsAsEditorsSaveThem(t *testing.T) {
	for name, text := range savings(t, cleanDesign) {
		t.Run(name, func(t *testing.T) {
			design, err := importer.Design(file("stdin", text), importer.Options{})
			wantMessage(t, design, err, cleanDesign)
		})
	}
}

func TestJSONDesignsKeepEveryField(t *testing.T) {
	design, err := importer.Design(file("d.json", richDesign), importer.Options{})
	wantMessage(t, design, err, richDesign)
}

func TestShapesAreConverted(t *testing.T) {
	metres, _ := space.ParseUnit("m")
	design, err := importer.Design(file("d.json", `{"areas": [{"name": "A", "resets": "never", "shapes": [
		{"sphere": {"center": [1, 2, 3], "radius": 4}},
		{"box": {"center": [1, 2, 3], "extent": [4, 5, 6], "rotation": [0, 0.6, 0, 0.8]}},
		{"capsule": {"center": [1, 2, 3], "radius": 4, "half_height": 5, "rotation": [0.6, 0, 0, 0.8]}},
		{"hull": {"points": [0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3]}}]}]}`),
		importer.Options{Frame: space.Frame{Unit: metres, Axes: space.YUpLeft}})
	wantMessage(t, design, err, `{"areas": [{"name": "A", "resets": "never", "shapes": [
		{"sphere": {"center": [300, 100, 200], "radius": 400}},
		{"box": {"center": [300, 100, 200], "extent": [600, 400, 500], "rotation": [0, 0, 0.6, 0.8]}},
		{"capsule": {"center": [300, 100, 200], "radius": 400, "half_height": 500, "rotation": [0, 0.6, 0, 0.8]}},
		{"hull": {"points": [0, 0, 0, 0, 100, 0, 0, 0, 200, 300, 0, 0]}}]}]}`)
}

// A shard that multiplies its own metres by 100 must arrive at the very same key.
func TestMetresAreTheValueTimesAHundred(t *testing.T) {
	metres, _ := space.ParseUnit("m")
	for _, text := range []string{"1.1", "0.07", "4308123.45678901"} {
		value, _ := strconv.ParseFloat(text, 64)
		design, err := importer.Design(file("t.csv", "x,y,mesh\n"+text+",0,A"), importer.Options{Frame: space.Frame{Unit: metres}})
		if err != nil {
			t.Fatal(err)
		}
		if got := design.Actors[0].Components[0].Instances[0].At[0]; got != value*100 {
			t.Errorf("%s m became %v cm, not %v", text, got, value*100)
		}
	}
}

const instancesOpen = `{"actors": [{"name": "A", "components": [{"name": "C", "mesh": "M", "instances": [` + "\n"

var refusedDesigns = map[string]string{
	``:                               `d.json:1:1: the file ends where "{" should come`,
	`[]`:                             `d.json: a list is read as a DataTable, and this one has no rows`,
	`{} {}`:                          `d.json:1:4: expected the end of the file`,
	`{"actor": []}`:                  `d.json:1:2: unknown field "actor"; use actors, `,
	`{"map": "é", "map": "b"}`:       `d.json:1:14: "map" is given twice`,
	`{"map": "a",}`:                  `d.json:1:13: JSON allows no comma before "}"`,
	`{"map": 7}`:                     `d.json:1:9: map: expected a text in quotes, found 7`,
	`{'map': 'a'}`:                   `d.json:1:2: expected a field's name in double quotes`,
	"// wood\n{}":                    `d.json:1:1: JSON has no comments`,
	`{"parts": ["a"]}`:               `d.json:1:11: parts: is for staging`,
	`{"areas": [{"resets": "oft"}]}`: `d.json:1:23: resets: "oft" is not a choice; use on_revisit, `,

	`{"areas": [{"shapes": [{"box": {}, "hull": {}}]}]}`:        `d.json:1:36: "box" and "hull" exclude each other`,
	"{\"actors\": [{\"name\": \"A\"},\n {\"name\": \"A\"}]}":    `d.json:2:11: actors[1].name: "A" is used twice`,
	instancesOpen + `{"at": [1, 2, 3]}`:                         `d.json:2:18: the file ends where "," or "]" should come`,
	instancesOpen + `{"at": [1, 2`:                              `d.json:2:1: what starts here is never closed`,
	instancesOpen + "{\"at\":\n  [1, \"b\", 3]}]}]}]}":          `d.json:3:7: at: expected a number, found "b"`,
	instancesOpen + `{"at": [1, 2, 3], "size": 1}]}]}]}`:        `d.json:2:19: unknown field "size"`,
	instancesOpen + `{"at": [1, 2, 3]}, {"at": [1, 2]}]}]}]}`:   `d.json:2:20: actors[0].components[0].instances[1].at: needs three numbers`,
	instancesOpen + `{"at": [1, 2, 3]} {"at": [1, 2, 3]}]}]}]}`: `d.json:2:19: expected "," or "]", found "{"`,
}

func TestBrokenJSONDesignsAreRefused(t *testing.T) {
	for text, want := range refusedDesigns {
		_, err := importer.Design(file("d.json", text), importer.Options{})
		wantRefusal(t, err, want)
	}
}

func TestWrittenDesignsReadBack(t *testing.T) {
	const tabular = `{"actors": [{"name": "Camp, \"old\"", "class": "Hut", "components": [
		{"name": "Logs", "mesh": "Log", "instances": [
			{"at": [1.234, 4.3e8, 0.30000000000000004], "rotation": [0, 0.6, 0, 0.8], "custom": [0.1, 1e-20]},
			{"at": [1, 2, 3], "scale": [1, 2, 3], "custom": [1], "id": 0, "animation": -1}]}]}]}`
	for _, test := range []struct {
		name, design string
		fits         bool
	}{{"d.json", richDesign, true}, {"d.csv", tabular, true}, {"d.TSV", tabular, true}, {"d.csv", richDesign, false}, {"d.csv", "{}", false}} {
		design, err := importer.Design(file("d.json", test.design), importer.Options{})
		if err != nil {
			t.Fatal(err)
		}
		text, err := importer.MarshalDesign(test.name, design)
		if (err == nil) != test.fits {
			t.Fatalf("writing %s as %s: %v", test.design, test.name, err)
		}
		if test.fits {
			back, err := importer.Design(file(test.name, string(text)), importer.Options{})
			wantMessage(t, back, err, test.design)
		}
	}
}
