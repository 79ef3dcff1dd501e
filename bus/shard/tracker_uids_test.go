package shard_test

import (
	"testing"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

func (g *game) plantAs(uid string, n int) *events.Event {
	instance := shard.Instance{At: place(n)}
	g.Add(instance)
	return g.pines.AddedAs(uid, instance)
}

func (g *game) shiftNamed(t *testing.T, uid string, n int) *events.Event {
	t.Helper()
	index, ok := g.pines.Index(&events.InstanceKey{Actor: "Foliage", Component: "Pines", Uid: uid})
	if !ok {
		t.Fatalf("the list lacks %s", uid)
	}
	g.instances[index].At = place(n)
	return g.pines.Changed(index, shard.Instance{At: place(n)})
}

func TestAUIDNamesItsOwnInstanceWhereShardsAddInOnePlace(t *testing.T) {
	w := newForest(t, 1)
	first := w.join("eu-1", row(1), false)
	second := w.join("eu-2", row(1), false)
	first.write(first.plantAs("a", 5))
	second.write(second.plantAs("b", 5), second.shiftNamed(t, "b", 6))
	w.wantAgreement(first, second)

	first.load()
	first.write(first.shiftNamed(t, "a", 7))
	w.wantAgreement(first, second)
	wantPlaces(t, &second.engine, 0, 6, 7)
}

func TestAUIDThatIsAddedTwiceIsOneInstance(t *testing.T) {
	w := newForest(t, 1)
	first := w.join("eu-1", row(1), false)
	second := w.join("eu-2", row(1), false)
	first.write(first.plantAs("a", 5), first.plantAs("a", 4))
	second.write(second.plantAs("a", 6), second.shiftNamed(t, "a", 7))
	w.wantAgreement(first, second)
	wantPlaces(t, &first.engine, 0, 7)
	wantPlaces(t, &second.engine, 0, 7)
}
