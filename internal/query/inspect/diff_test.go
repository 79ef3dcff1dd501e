package inspect_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/inspect"
)

func TestBetween(t *testing.T) {
	level := func(fields string) string { return `{"levels": [{"level": "L"` + fields + `}]}` }
	component := func(fields string) string {
		return level(`, "components": [{"actor": "A", "component": "C", "mesh": "M", ` + fields + `}]`)
	}
	removed := func(records string) string { return component(`"removed": [` + records + `]`) }
	const one, two, stacked = `{"at": [1, 0, 0]}`, `{"at": [2, 0, 0]}`, `{"at": [1, 0, 0], "nth": 1}`
	const timed = `{"at": [1, 0, 0], "removed_at": 0}`
	list := func(records string) string { return component(`"whole_list": true, "instances": [` + records + `]`) }
	marked := level(`, "areas": [{"name": "Base", "marked": true}]`)

	for name, test := range map[string]struct{ a, b, onlyA, onlyB string }{
		"order doesn't count":      {removed(one + "," + two), removed(two + "," + one), "{}", "{}"},
		"each has its own":         {removed(one + "," + two), removed(stacked + "," + one), removed(two), removed(stacked)},
		"a record with new values": {removed(one), removed(timed), removed(one), removed(timed)},
		"a level on one side":      {"{}", removed(one), "{}", removed(one)},
		"equal records count":      {list(one + "," + one), list(one), list(one), "{}"},
		"an empty whole list":      {list(""), "{}", list(""), "{}"},
		"areas":                    {marked, level(""), marked, "{}"},
		"issues don't count":       {level(`, "issues": [{"code": "MeshChanged"}]`), "{}", "{}", "{}"},
		"clocks are kept":          {`{"seq": "1", "play_time": 5}`, `{"seq": "2"}`, `{"seq": "1", "play_time": 5}`, `{"seq": "2"}`},
	} {
		t.Run(name, func(t *testing.T) {
			state := func(text string) *events.State {
				parsed := new(events.State)
				if err := protojson.Unmarshal([]byte(text), parsed); err != nil {
					t.Fatal(err)
				}
				return parsed
			}
			got, err := inspect.Diff(state(test.a), state(test.b))
			if err != nil {
				t.Fatal(err)
			}
			want := inspect.Difference{OnlyA: state(test.onlyA), OnlyB: state(test.onlyB)}
			if diff := cmp.Diff(want, got, protocmp.Transform()); diff != "" {
				t.Error(diff)
			}
		})
	}
}
