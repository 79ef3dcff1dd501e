package inspect_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/inspect"
	"github.com/coppice/coppice/projection"
)

// row is a component with an instance at each x.
func row(mesh string, xs ...float64) *events.Component {
	c := &events.Component{Name: mesh, Mesh: mesh}
	for _, x := range xs {
		c.Instances = append(c.Instances, &events.Instance{At: []float64{x, 0, 0}})
	}
	return c
}

func foliage(components ...*events.Component) *events.Design {
	return &events.Design{Actors: []*events.Actor{{Name: "Foliage", Components: components}}}
}

// preview fells the pine at 100 in each level, and tries an update.
func preview(t *testing.T, before, after map[string]*events.Design) (*inspect.Update, []*events.Rename) {
	t.Helper()
	unplayed, source, err := inspect.Unplayed(before, nil)
	if err != nil {
		t.Fatal(err)
	}
	batch := &events.Batch{Shard: "s"}
	for level := range before {
		batch.Events = append(batch.Events, &events.Event{Level: level, Body: &events.Event_InstanceRemoved{
			InstanceRemoved: &events.InstanceRemoved{Actor: "Foliage", Component: "Pine", At: []float64{100, 0, 0}},
		}})
	}
	w := unplayed.Thaw()
	if _, err := projection.Apply(w, source, batch, 1); err != nil {
		t.Fatal(err)
	}
	draft := inspect.NewDraft(nil)
	manifest, err := draft.Add(after, nil)
	if err != nil {
		t.Fatal(err)
	}
	update, err := inspect.PreviewUpdate(w.Freeze(), draft, &events.DesignSet{Manifest: manifest}, inspect.Scope{})
	if err != nil {
		t.Fatal(err)
	}
	var renames []*events.Rename
	for _, rename := range update.Renames {
		renames = append(renames, rename.Value)
	}
	return update, renames
}

func TestSuggestions(t *testing.T) {
	type levels = map[string]*events.Design
	toFir := func(level string) *events.Rename {
		return &events.Rename{Of: events.Renamed_mesh, From: "Pine", To: "Fir", Level: level, Actor: "Foliage"}
	}
	pines, firs := foliage(row("Pine", 100, 200)), foliage(row("Fir", 100, 200))
	for name, c := range map[string]struct {
		before, after levels
		want          []*events.Rename
	}{
		"one rename serves every level": {
			levels{"A": pines, "B": pines}, levels{"A": firs, "B": foliage(row("Fir", 100.3, 200))},
			[]*events.Rename{{Of: events.Renamed_mesh, From: "Pine", To: "Fir"}},
		},
		"unless a level keeps the name": {
			levels{"A": pines, "B": pines, "C": pines}, levels{"A": firs, "B": firs, "C": pines},
			[]*events.Rename{toFir("A"), toFir("B")},
		},
		"what stood there all along is no successor": {
			levels{"A": foliage(row("Pine", 100, 200), row("Ivy", 100, 200))}, levels{"A": foliage(row("Ivy", 100, 200))}, nil,
		},
		"nor is a repainted forest": {levels{"A": pines}, levels{"A": foliage(row("Fir", 100, 250))}, nil},
		"the same size breaks a tie": {
			levels{"A": pines}, levels{"A": foliage(row("Yew", 100, 200, 300), row("Fir", 100, 200))}, []*events.Rename{toFir("A")},
		},
	} {
		t.Run(name, func(t *testing.T) {
			update, got := preview(t, c.before, c.after)
			if diff := cmp.Diff(c.want, got, protocmp.Transform()); diff != "" {
				t.Error(diff)
			}
			if update.Total.Orphaned == 0 || got != nil && update.IfRenamed.Astray() != 0 {
				t.Errorf("got %+v, and with the renames %+v", update.Total, update.IfRenamed)
			}
		})
	}
}

func TestTooManyCustomValuesAreCountedOnceAComponent(t *testing.T) {
	pines := row("Pine", 1, 2, 3)
	for i, n := range []int{events.MaxCustomValues, events.MaxCustomValues + 1, 300} {
		pines.Instances[i].Custom = make([]float32, n)
	}
	var got []string
	for _, f := range new(inspect.Checker).Findings(map[string]*events.Design{"A": foliage(pines)}, nil) {
		got = append(got, fmt.Sprint(f.Code, " ", f.Count, ": ", f.Example))
	}
	if diff := cmp.Diff([]string{"TooManyCustomFloats 2: the instance at [2, 0, 0] has 257 custom values"}, got); diff != "" {
		t.Error(diff)
	}
}
