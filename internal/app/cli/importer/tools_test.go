package importer_test

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/app/cli/importer/space"
)

func TestActorsAndTriggersAreConverted(t *testing.T) {
	const unity = `{"actors": [{"name": "Door", "at": [1, 2, 3], "rotation": [0, 1, 0, 0], "scale": [4, 5, 6], "values": {"width": 2}}],
	  "triggers": [{"name": "Bed", "preset": "save_point", "radius": 2, "cooldown": 7, "shapes": [{"box": {"center": [1, 2, 3], "extent": [4, 5, 6]}}]},
	    {"name": "Shrine", "preset": "save_point"}]}`
	const converted = `{"actors": [{"name": "Door", "at": [300, 100, 200], "rotation": [0, 0, 1, 0], "scale": [6, 4, 5], "values": {"width": 2}}],
	  "triggers": [{"name": "Bed", "preset": "save_point", "radius": 200, "cooldown": 7, "shapes": [{"box": {"center": [300, 100, 200], "extent": [600, 400, 500]}}]},
	    {"name": "Shrine", "preset": "save_point"}]}`
	metres, err := space.ParseUnit("m")
	if err != nil {
		t.Fatal(err)
	}
	got, err := importer.Design(importer.File{Name: "d.json", Content: strings.NewReader(unity)}, importer.Options{Frame: space.Frame{Unit: metres, Axes: space.YUpLeft}})
	if err != nil {
		t.Fatal(err)
	}
	want := new(events.Design)
	if err := protojson.Unmarshal([]byte(converted), want); err != nil {
		t.Fatal(err)
	}
	if !proto.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
