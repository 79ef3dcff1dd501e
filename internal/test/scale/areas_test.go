package scale

import (
	"fmt"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/test/worldtest"
)

// The forests here are square plots of 10 by 10 trees, 10 m apart, in rows of 100 plots.
const (
	treesAPlot = 100
	plotSide   = 10_000
)

func treeAt(tree int) []float64 {
	plot, within := tree/treesAPlot, tree%treesAPlot
	return []float64{float64(plot%100*plotSide + within%10*1000), float64(plot/100*plotSide + within/10*1000), 0}
}

func forest(b testing.TB, trees int) *worldtest.World {
	pines := &events.Component{Name: "Pines", Mesh: "SM_Pine"}
	for tree := range trees {
		pines.Instances = append(pines.Instances, &events.Instance{At: treeAt(tree)})
	}
	return worldtest.New(b, servicetest.Level, &events.Design{Actors: []*events.Actor{{Name: servicetest.Actor, Components: []*events.Component{pines}}}})
}

func fell(w *worldtest.World, from, to int) {
	for tree := from; tree < to; tree++ {
		w.Send(servicetest.Fell(&events.InstanceKey{Actor: servicetest.Actor, Component: "Pines", At: treeAt(tree)}))
	}
}

func claim(b *testing.B, w *worldtest.World, plot int, resets string) {
	corner := treeAt(plot * treesAPlot)
	w.Send(servicetest.Event(b, `{"level": "Forest", "area_placed": {"name": "Plot%d", "resets": %q,
		"shapes": [{"box": {"center": [%f, %f, 0], "extent": [4600, 4600, 1]}}]}}`, plot, resets, corner[0]+4500, corner[1]+4500))
}

func regrown(facts []*events.Event) (n int) {
	for _, fact := range facts {
		n += len(fact.GetInstancesRegrown().GetInstances())
	}
	return n
}

// BenchmarkEntry returns to a level that has an area on each of 10,000 plots, of which some reset.
func BenchmarkEntry(b *testing.B) {
	const plots = 10_000
	for _, c := range []struct{ changes, resetting int }{{10_000, 10}, {1_000_000, 10}, {1_000_000, 100}, {1_000_000, 1000}} {
		b.Run(fmt.Sprintf("changes=%d/inside=%d", c.changes, c.resetting*treesAPlot), func(b *testing.B) {
			w := forest(b, plots*treesAPlot)
			for plot := range plots {
				claim(b, w, plot, map[bool]string{true: "on_revisit", false: "never"}[plot < c.resetting])
			}
			w.Send(servicetest.Event(b, `{"level": "Forest", "level_entered": {}}`))
			w.Settle()
			fell(w, c.resetting*treesAPlot, c.changes)
			for b.Loop() {
				b.StopTimer()
				fell(w, 0, c.resetting*treesAPlot)
				w.Send(servicetest.Event(b, `{"level": "Forest", "level_left": {}}`))
				b.StartTimer()
				w.Send(servicetest.Event(b, `{"level": "Forest", "level_entered": {}}`))
				if n := regrown(w.Settle()); n != c.resetting*treesAPlot {
					b.Fatalf("%d trees came back", n)
				}
			}
		})
	}
}

// BenchmarkIdleTick decides a tick with nothing due: half of the removals are overdue and held, and half are young.
func BenchmarkIdleTick(b *testing.B) {
	for _, removals := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint("removals=", removals), func(b *testing.B) {
			w := forest(b, removals)
			w.Send(servicetest.Event(b, `{"rules_set": {"instances": {"regrow_after": 1e8}}}`))
			for plot := range removals / treesAPlot / 2 {
				claim(b, w, plot, "never")
			}
			tick := func() {
				w.Send(&events.Event{Body: &events.Event_ClockAdvanced{ClockAdvanced: &events.ClockAdvanced{PlayTime: new(max(w.Clocks.Play+1, 1e8))}}})
				if facts := w.Settle(); len(facts) > 0 {
					b.Fatalf("%d decisions", len(facts))
				}
			}
			fell(w, 0, removals/2)
			tick()
			fell(w, removals/2, removals)
			tick()
			for b.Loop() {
				tick()
			}
		})
	}
}
