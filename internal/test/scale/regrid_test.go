package scale

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/test/worldtest"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// An island has a stem for every 5 m², as a real wood does. A fifth of them are felled, and there is a base for every 500.
const (
	areaAStem  = 50_000
	stemsABase = 500
	oldCell    = 5000
	newCell    = 6400
)

type island struct{ stems, bases [][]float64 }

func newIsland(stems int) island {
	random := rand.New(rand.NewPCG(1, 1))
	side := math.Sqrt(float64(stems) * areaAStem)
	var isle island
	for i := range stems + stems/stemsABase {
		at := []float64{random.Float64() * side, random.Float64() * side, 0}
		if i < stems {
			isle.stems = append(isle.stems, at)
		} else {
			isle.bases = append(isle.bases, at)
		}
	}
	return isle
}

func cellOf(at []float64, side float64) string {
	return fmt.Sprintf("%d_%d", int(at[0]/side), int(at[1]/side))
}

func raised(at []float64) []float64 {
	return []float64{at[0], at[1], 30 + 25*math.Sin(at[0]/900)*math.Cos(at[1]/1300)}
}

func (isle island) cut(side float64, ground func([]float64) []float64) map[string]*events.Design {
	cells := map[string]*events.Design{}
	for _, at := range isle.stems {
		name := cellOf(at, side)
		if cells[name] == nil {
			x, y := math.Floor(at[0]/side)*side, math.Floor(at[1]/side)*side
			cells[name] = &events.Design{
				Map:    "Isle",
				Bounds: &events.Bounds{Min: []float64{x, y, -999}, Max: []float64{x + side, y + side, 999}},
				Actors: []*events.Actor{{Name: "Foliage", Components: []*events.Component{{Name: "Pines", Mesh: "SM_Pine"}}}},
			}
		}
		pines := cells[name].Actors[0].Components[0]
		pines.Instances = append(pines.Instances, &events.Instance{At: ground(at)})
	}
	return cells
}

// played returns the island in its old cells, and the update that cuts it anew.
func (isle island) played(t testing.TB) (*worldtest.World, *events.Event) {
	w := worldtest.OfLevels(t, isle.cut(oldCell, func(at []float64) []float64 { return at }))
	w.Send(kinds.RulesSet.New(&events.Rules{Instances: &events.InstanceSettings{HeightTolerance: 60}}))
	for _, at := range isle.stems[:len(isle.stems)/5] {
		felling := &events.InstanceRemoved{Actor: "Foliage", Component: "Pines", At: at}
		w.Send(kinds.InstanceRemoved.In(&events.Event{Level: cellOf(at, oldCell)}, felling))
	}
	for i, at := range isle.bases {
		hut := &events.ActorSpawned{Actor: fmt.Sprint("Hut", i), Class: "BP_Hut", At: at}
		w.Send(kinds.ActorSpawned.In(&events.Event{Level: cellOf(at, oldCell)}, hut))
	}
	return w, kinds.DesignSet.New(&events.DesignSet{
		Manifest: w.Stage(isle.cut(newCell, raised)),
		Merge:    true,
		Renames:  []*events.Rename{{Of: events.Renamed_grid, From: "Isle"}},
	})
}

// U10, U12: every felling and every base is in its place after a regrid.
func TestARegridOfAWholeIsland(t *testing.T) {
	isle := newIsland(50_000)
	w, regrid := isle.played(t)
	w.Send(regrid)

	felled := isle.stems[:len(isle.stems)/5]
	if w.Counts.Removed != len(felled) || w.Counts.Unmatched != 0 {
		t.Errorf("%d were felled, and the world has %+v", len(felled), w.Counts)
	}
	for _, at := range felled {
		table := w.Level(cellOf(at, newCell)).Tables.At(world.TableID{Actor: "Foliage", Component: "Pines", Mesh: "SM_Pine"})
		if !table.Records(world.Designed).At(world.KeyOf(geom.At(raised(at)), 0)).Removed {
			t.Fatalf("the stem at %v stands again", at)
		}
	}
	for i, at := range isle.bases {
		if w.Level(cellOf(at, newCell)).Actor(fmt.Sprint("Hut", i)) == nil {
			t.Errorf("the hut at %v is not in its cell", at)
		}
	}
	if got, want := len(w.Manifest.Levels()), len(isle.cut(newCell, raised)); got != want {
		t.Errorf("the world has %d levels, and the new grid %d", got, want)
	}
}

// Allocated bytes stand in for time, which a busy machine would blur.
func TestARegridCostsByItsCellsAndChanges(t *testing.T) {
	cost := func(stems int) uint64 {
		w, regrid := newIsland(stems).played(t)
		return allocated(func() { w.Send(regrid) })
	}
	small := cost(5000)
	large := cost(50_000)
	t.Logf("5,000 stems allocate %d KiB, and 50,000 allocate %d", small>>10, large>>10)
	if large > 15*small {
		t.Error("ten times the cells and changes cost over fifteen times as much")
	}
}

// BenchmarkRegrid includes the loading of the new designs.
func BenchmarkRegrid(b *testing.B) {
	for _, stems := range []int{50_000, 500_000} {
		b.Run(fmt.Sprint(stems), func(b *testing.B) {
			isle := newIsland(stems)
			for b.Loop() {
				b.StopTimer()
				w, regrid := isle.played(b)
				b.StartTimer()
				w.Send(regrid)
			}
		})
	}
}
