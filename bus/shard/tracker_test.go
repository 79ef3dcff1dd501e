package shard_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/long"
)

func (g *game) fell(index int) *events.Event {
	g.Remove(index)
	return g.pines.Removed(index)
}

func (g *game) plant(instance shard.Instance) *events.Event {
	g.Add(instance)
	return g.pines.Added(instance)
}

func TestTwoShardsThatAddInOnePlaceEachKeepTheirOwn(t *testing.T) {
	w := newForest(t, 0)
	a, b := w.join("a", nil, false), w.join("b", nil, false)
	late := a.plant(shard.Instance{At: place(1), Scale: []float32{1, 1, 2}})
	b.write(b.plant(shard.Instance{At: place(1), Scale: []float32{1, 1, 3}}))
	a.hear(w.seq())
	if nth := a.pines.Key(0).Nth; nth != 1 {
		t.Errorf("the unsent instance is foreseen as nth %d, want 1", nth)
	}
	a.write(late, a.fell(0))

	w.wantAgreement(a, b)
	if len(a.instances) != 1 || a.instances[0].Scale[2] != 3 {
		t.Errorf("got %v, want only the other shard's instance", a.instances)
	}
}

func TestAnotherShardsChangeDoesNotUndoOneOnItsWay(t *testing.T) {
	w := newForest(t, 1)
	a, b := w.join("a", row(1), false), w.join("b", row(1), false)
	a.instances[0].At, b.instances[0].Scale = place(7), []float32{2, 2, 2}
	move := a.pines.Changed(0, shard.Instance{At: place(7)})
	b.write(b.pines.Changed(0, shard.Instance{Scale: []float32{2, 2, 2}}))
	a.hear(w.seq())
	if got := a.instances[0]; !slices.Equal(got.At, place(7)) || got.Scale == nil {
		t.Errorf("got %v, want it moved and scaled", got)
	}
	a.write(move)
	w.wantAgreement(a, b)
}

func TestPartsPutBackAreTheBuildsOwnAgain(t *testing.T) {
	design := []*events.Instance{{At: place(0), Custom: []float32{5}}}
	w := startService(t).newWorld(t)
	w.push("Forest", design)
	a, b := w.join("a", design, false), w.join("b", nudged(design), false)
	designed := b.instances[0]
	changed := shard.Instance{
		At: place(3), Rotation: []float32{0, 0, 1, 0}, Scale: []float32{2, 2, 2}, Custom: []float32{6}, Animation: new(int32(4)),
	}
	putBack := shard.Instance{
		At: place(0), Rotation: []float32{0, 0, 0, 1}, Scale: []float32{1, 1, 1}, Custom: []float32{5}, Animation: new(int32(0)),
	}
	for _, step := range []struct{ sent, want shard.Instance }{{changed, changed}, {putBack, designed}} {
		a.write(a.pines.Changed(0, step.sent))
		b.hear(w.seq())
		if diff := cmp.Diff(step.want, b.instances[0]); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestUnmatchedChangesApplyToNothing(t *testing.T) {
	w := newForest(t, 1)
	g := w.join("a", row(3), false) // Its build has two pines that the service's lacks.
	w.write(fell(1))
	g.write(g.fell(2))
	g.hear(w.seq())
	if len(g.instances) != 2 || g.corrections > 0 {
		t.Errorf("got %v after %d corrections, want two pines and none", g.instances, g.corrections)
	}
}

func TestANonFiniteChangeLeavesTheKeyAsItWas(t *testing.T) {
	w := newForest(t, 0)
	g := w.join("a", nil, false)
	g.write(g.plant(shard.Instance{At: place(1)}), g.pines.Changed(0, shard.Instance{At: []float64{math.NaN(), 0, 0}}), g.fell(0))
	if w.wantAgreement(g); len(g.instances) > 0 {
		t.Errorf("got %v, want the instance removed", g.instances)
	}
}

func TestRestoreTouchesOnlyWhatDiffers(t *testing.T) {
	w := newForest(t, 100)
	g := w.join("a", row(100), true)
	g.write(g.fell(3), g.plant(shard.Instance{At: place(200)}))
	if g.load(); g.corrections != 0 {
		t.Errorf("loading what the list already held took %d corrections", g.corrections)
	}
	w.write(wipe())
	if g.load(); g.corrections != 2 {
		t.Errorf("undoing two changes took %d corrections", g.corrections)
	}
	w.wantAgreement(g)
}

func TestAComponentAddedInPlayIsTrackedUntilRemoved(t *testing.T) {
	w := startService(t).newWorld(t)
	_, err := w.open(shard.Options{Shard: "tool"}).PushDesign(t.Context(), "Forest", &events.Design{Actors: []*events.Actor{{Name: "Foliage"}}})
	check(t, err)
	w.write(&events.Event{Level: "Forest", Body: &events.Event_ComponentAdded{ComponentAdded: &events.ComponentAdded{
		Actor: "Foliage", Component: "Pines", Mesh: "SM_Pine",
	}}}, plant(1))
	g := w.join("a", nil, false)
	g.write(g.plant(shard.Instance{At: place(1)}))
	if w.wantAgreement(g); len(g.instances) != 2 {
		t.Fatalf("got %v, want two instances", g.instances)
	}
	w.write(&events.Event{Level: "Forest", Body: &events.Event_ComponentRemoved{ComponentRemoved: &events.ComponentRemoved{
		Actor: "Foliage", Component: "Pines",
	}}})
	if g.hear(w.seq()); len(g.instances) != 0 {
		t.Errorf("got %v, want none", g.instances)
	}
}

func TestAWholeListOutlivesItsDesign(t *testing.T) {
	w := newForest(t, 4)
	w.setRules(&events.InstanceSettings{Mode: events.Mode_whole_list})
	w.write(fell(0))
	updated := []*events.Instance{{At: place(1)}, {At: place(9)}}
	w.push("Forest", updated)
	a, b := w.join("a", updated, false), w.join("b", updated, true)

	index, ok := a.pines.Index(&events.InstanceKey{Actor: "Foliage", Component: "Pines", At: place(3)})
	if !ok || len(a.instances) != 3 {
		t.Fatalf("got %v, want the three that stood before the update", a.instances)
	}
	a.write(a.fell(index))
	if w.wantAgreement(a, b); len(b.instances) != 2 {
		t.Errorf("the other shard has %v, want two", b.instances)
	}
}

func TestSyncFindsTheTrackAgain(t *testing.T) {
	long.Test(t)
	for name, pines := range map[string]int{"in one event": 10, "staged": 30_000} {
		t.Run(name, func(t *testing.T) {
			w, design := startService(t).newWorld(t), row(pines)
			_, err := w.open(shard.Options{Shard: "tool"}).PushDesign(t.Context(), "Forest", designOf(design))
			check(t, err)
			lost, other := w.join("lost", design, false), w.join("other", design, true)

			slices.Reverse(lost.instances)
			lost.Remove(2)
			lost.Set(4, shard.Instance{At: place(-1)})
			lost.instances[5].Scale = []float32{2, 2, 2}
			var contents []*events.Instance
			for _, instance := range lost.instances {
				contents = append(contents, &events.Instance{At: instance.At, Scale: instance.Scale})
			}
			_, err = lost.pines.Sync(t.Context(), contents)
			check(t, err)

			lost.write(lost.fell(4), lost.fell(0))
			w.wantAgreement(lost, other)
			if len(lost.instances) != pines-3 || lost.corrections > 0 {
				t.Errorf("got %d pines after %d corrections, want %d and none", len(lost.instances), lost.corrections, pines-3)
			}
		})
	}
}

func BenchmarkTracker(b *testing.B) {
	for _, shifts := range []bool{false, true} {
		for _, size := range []int{100, 1_000_000} {
			const stride = 7919 // A prime, to visit the list out of order.
			tracker := new(shard.Client).Level("Forest").Track(shard.Component{Design: row(size + size/4), Shifts: shifts})
			for n := range size / 4 {
				tracker.Removed(n * stride % size)
			}
			keys := make([]*events.InstanceKey, size)
			for index := range keys {
				keys[index] = tracker.Key(index)
			}
			name := fmt.Sprintf("shifts=%t/instances=%d/", shifts, size)
			b.Run(name+"Key", func(b *testing.B) {
				for n := 0; b.Loop(); n += stride {
					tracker.Key(n % size)
				}
			})
			b.Run(name+"Index", func(b *testing.B) {
				for n := 0; b.Loop(); n += stride {
					if index, _ := tracker.Index(keys[n%size]); index != n%size {
						b.Fatalf("got index %d, want %d", index, n%size)
					}
				}
			})
		}
	}
}
