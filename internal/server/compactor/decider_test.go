package compactor_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/coppice/coppice/areas"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/compactor"
	"github.com/coppice/coppice/internal/test/worldtest"
	"github.com/coppice/coppice/regrow"
)

// clearCut returns a world in which all the trees of some levels are down, and due.
func clearCut(t *testing.T, levels, treesEach int) *worldtest.World {
	pines := &events.Component{Name: "Pine", Mesh: "Pine", Kind: events.ComponentKind_foliage}
	for x := range treesEach {
		pines.Instances = append(pines.Instances, &events.Instance{At: []float64{float64(100 * x), 0, 0}})
	}
	designs := map[string]*events.Design{}
	var felled []*events.Event
	for n := range levels {
		level := fmt.Sprint("Forest", n)
		designs[level] = &events.Design{Actors: []*events.Actor{{Name: "Foliage", Components: []*events.Component{pines}}}}
		for _, pine := range pines.Instances {
			removed := &events.InstanceRemoved{Actor: "Foliage", Component: "Pine", At: slices.Clone(pine.At)}
			felled = append(felled, &events.Event{Level: level, Body: &events.Event_InstanceRemoved{InstanceRemoved: removed}})
		}
	}
	w := worldtest.OfLevels(t, designs)
	w.Send(&events.Event{Body: &events.Event_RulesSet{RulesSet: &events.Rules{Instances: &events.InstanceSettings{RegrowAfter: 10}}}})
	w.Send(felled...)
	w.Send(&events.Event{Body: &events.Event_ClockAdvanced{ClockAdvanced: &events.ClockAdvanced{PlayTime: new(10.0)}}})
	return w
}

func TestALargeRegrowthTakesSeveralPassesAndMissesNothing(t *testing.T) {
	const trees = 10_000
	for _, levels := range []int{1, 100} {
		w := clearCut(t, levels, trees/levels)
		first, err := new(compactor.Decider).Decide(w.Freeze(), w.Designs(), 0)
		if err != nil || first[len(first)-1].Through != 0 {
			t.Fatalf("in %d levels, the first pass moves the cursor: %v", levels, err)
		}
		regrown := 0
		for _, fact := range w.Settle() {
			regrown += len(fact.GetInstancesRegrown().GetInstances())
		}
		if regrown != trees || w.Counts.Removed != 0 {
			t.Errorf("in %d levels, %d of %d trees have regrown, and %d are still down", levels, regrown, trees, w.Counts.Removed)
		}
	}
}

func TestTheIndexGivesWayWhileItTakesInAForest(t *testing.T) {
	slicesEnded := 0
	index := regrow.Index{GiveWay: func() { slicesEnded++ }}
	next, err := index.Next(clearCut(t, 1, 10_000).Freeze(), "Forest0", areas.Cover{})
	if err != nil || next != 10 || slicesEnded != 2 {
		t.Errorf("it gave way %d times, and the next is due at %v: %v", slicesEnded, next, err)
	}
}
