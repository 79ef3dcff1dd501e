package importer_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/base/source"
)

func seed(f *testing.F, refused map[string]string, accepted ...string) {
	for _, text := range append(slices.Sorted(maps.Keys(refused)), accepted...) {
		f.Add(text)
	}
}

// accepted fails the test on an error that doesn't name the file.
func accepted(t *testing.T, err error) bool {
	t.Helper()
	if fault, ok := errors.AsType[*source.Error](err); err != nil && (!ok || fault.File == "") {
		t.Fatalf("an error without a place: %v", err)
	}
	return err == nil
}

func FuzzTable(f *testing.F) {
	seed(f, refusedTables, cleanTable, "---;Mesh;Transform\nA;B;(Rotation=(Pitch=1,Yaw=2,Roll=3),Translation=(X=1,Y=2,Z=3))")
	f.Fuzz(func(t *testing.T, text string) {
		design, err := importer.Design(file("t.csv", text), importer.Options{})
		if !accepted(t, err) {
			return
		}
		if err := design.Check(); err != nil {
			t.Fatalf("the service would refuse the design: %v", err)
		}
	})
}

// The streaming decoder must agree with protojson on the whole text.
func FuzzJSONDesign(f *testing.F) {
	seed(f, refusedDesigns, cleanDesign, richDesign)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := importer.Design(file("d.json", text), importer.Options{})
		ok := accepted(t, err)
		if strings.ContainsFunc(text, func(c rune) bool { return c > '~' || c == 0 || c == '\x1a' }) {
			return // Encodings are beyond protojson.
		}
		if !strings.HasPrefix(strings.TrimSpace(text), "{") || strings.Contains(strings.ToLower(text), `"asset"`) {
			return // A DataTable or a scene.
		}
		want := new(events.Design)
		wantOK := protojson.Unmarshal([]byte(text), want) == nil && want.Check() == nil && len(want.Parts) == 0
		if ok != wantOK || ok && !proto.Equal(got, want) {
			t.Fatalf("got %v and error %v; protojson gives %v, valid: %t", got, err, want, wantOK)
		}
	})
}

func FuzzEvents(f *testing.F) {
	seed(f, refusedEvents, entered+"\n"+ticked, "["+ticked+"]")
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := importer.Events(file("e.jsonl", text))
		if !accepted(t, err) {
			return
		}
		for _, entry := range entries {
			if err := entry.Event.Check(); err != nil || entry.Line < 1 {
				t.Fatalf("accepted %v on line %d: %v", entry.Event, entry.Line, err)
			}
		}
	})
}

func FuzzRules(f *testing.F) {
	seed(f, refusedRules, rulesYAML)
	f.Fuzz(func(t *testing.T, text string) {
		if rules, err := importer.Rules(file("r.yaml", text)); accepted(t, err) && rules.Check() != nil {
			t.Fatalf("the service would refuse %v", rules)
		}
	})
}
