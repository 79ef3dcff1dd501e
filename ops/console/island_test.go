package console_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// islandSide is in centimetres.
const islandSide = 40_000

// island is a streamed map, densely wooded, in the world "island".
type island struct {
	*servicetest.Service
	t     testing.TB
	trees [][]float64
	// side is how many cells lie along each edge.
	side int
}

func newIsland(t testing.TB, s *servicetest.Service, side, trees int) *island {
	i := &island{Service: s, t: t}
	random := rand.New(rand.NewPCG(22, 0))
	for range trees {
		i.trees = append(i.trees, []float64{float64(random.IntN(islandSide)), float64(random.IntN(islandSide)), 0})
	}
	i.cut(side)
	return i
}

func (i *island) cellOf(at []float64) string {
	return fmt.Sprintf("Cell_%d_%d", int(at[0])*i.side/islandSide, int(at[1])*i.side/islandSide)
}

// cut pushes the island in so many cells along each edge.
func (i *island) cut(side int, renames ...*events.Rename) {
	i.side = side
	step := float64(islandSide) / float64(side)
	harbour := &events.Shape{Kind: &events.Shape_Sphere{Sphere: &events.Sphere{Center: []float64{9000, 9000, 0}, Radius: 4000}}}
	designs := map[string]*events.Design{"Isle": {Map: "Isle", Areas: []*events.Area{{Name: "Harbour", Resets: events.Resets_never, Shapes: []*events.Shape{harbour}}}}}
	for n := range side * side {
		x, y := float64(n%side)*step, float64(n/side)*step
		designs[i.cellOf([]float64{x + 1, y + 1})] = &events.Design{
			Map: "Isle", Bounds: &events.Bounds{Min: []float64{x, y, 0}, Max: []float64{x + step, y + step, 100}},
			Actors: []*events.Actor{{Name: "Foliage", Components: []*events.Component{{Name: "Pines", Mesh: "SM_Pine", Kind: events.ComponentKind_foliage}}}},
		}
	}
	for _, at := range i.trees {
		pines := designs[i.cellOf(at)].Actors[0].Components[0]
		pines.Instances = append(pines.Instances, &events.Instance{At: at})
	}
	manifest := &events.Manifest{Levels: map[string]string{}, Renames: renames}
	for name, design := range designs {
		hash, err := i.Client.StageDesign(i.t.Context(), "island", design, nil)
		must(i.t, err)
		manifest.Levels[name] = hash
	}
	hash, err := i.Client.StageManifest(i.t.Context(), "island", manifest)
	must(i.t, err)
	i.Write("island", servicetest.Event(i.t, `{"design_set": {"manifest": %q}}`, hash))
}

// fell returns the seq afterwards.
func (i *island) fell(player string, trees ...[]float64) uint64 {
	var batch []*events.Event
	for _, at := range trees {
		event := servicetest.Fell(&events.InstanceKey{Actor: "Foliage", Component: "Pines", At: at})
		event.Level = i.cellOf(at)
		event.Player = player
		batch = append(batch, event)
	}
	receipt, err := i.Client.Write(i.t.Context(), "island", &events.Batch{Shard: "eu-" + player[:1], Events: batch})
	must(i.t, err)
	return receipt.Seq
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
