package compactor_test

import (
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/compactor"
	"github.com/coppice/coppice/internal/test/worldtest"
)

func TestALargeRegrowthTakesSeveralPassesAndMissesNothing(t *testing.T) {
	const trees = 10_000
	pines, felled := &events.Component{Name: "Pine", Mesh: "Pine", Kind: events.ComponentKind_foliage}, []*events.Event(nil)
	for x := range trees {
		pines.Instances = append(pines.Instances, &events.Instance{At: []float64{float64(100 * x), 0, 0}})
		removed := &events.InstanceRemoved{Actor: "Foliage", Component: "Pine", At: []float64{float64(100 * x), 0, 0}}
		felled = append(felled, &events.Event{Level: "Forest", Body: &events.Event_InstanceRemoved{InstanceRemoved: removed}})
	}
	w := worldtest.New(t, "Forest", &events.Design{Actors: []*events.Actor{{Name: "Foliage", Components: []*events.Component{pines}}}})
	w.Send(&events.Event{Body: &events.Event_RulesSet{RulesSet: &events.Rules{Instances: &events.InstanceSettings{RegrowAfter: 10}}}})
	w.Send(felled...)
	w.Send(&events.Event{Body: &events.Event_ClockAdvanced{ClockAdvanced: &events.ClockAdvanced{PlayTime: new(10.0)}}})

	first, err := new(compactor.Decider).Decide(w.Freeze(), w.Designs(), 0)
	if err != nil || first[len(first)-1].Through != 0 {
		t.Fatalf("the first pass moves the cursor: %v", err)
	}
	regrown := 0
	for _, fact := range w.Settle() {
		regrown += len(fact.GetInstancesRegrown().GetInstances())
	}
	if regrown != trees || w.Counts.Removed != 0 {
		t.Errorf("%d of %d trees have regrown, and %d are still down", regrown, trees, w.Counts.Removed)
	}
}
