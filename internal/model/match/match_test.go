package match

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
)

// key names an instance without the design's numbering.
type key struct {
	at  geom.Vec
	nth uint32
}

func component(places []geom.Vec) *design.Component {
	c := &events.Component{}
	for _, at := range places {
		c.Instances = append(c.Instances, &events.Instance{At: at.Slice()})
	}
	return design.NewComponent(c)
}

func matched(changes []Change, places []geom.Vec, reach geom.Reach) map[key]key {
	to, pairs := component(places), map[key]key{}
	for i, instance := range Instances(changes, to, reach) {
		if instance != None {
			place, nth := to.Locate(instance)
			pairs[key{changes[i].At, changes[i].Nth}] = key{to.Place(place), nth}
		}
	}
	return pairs
}

// bruteForce reads U1 literally: it sorts every pair of places.
func bruteForce(changes []Change, places []geom.Vec, reach geom.Reach) map[key]key {
	waiting, free := map[geom.Vec][]uint32{}, map[geom.Vec][]uint32{}
	for _, c := range changes {
		waiting[c.At] = append(waiting[c.At], c.Nth)
		slices.Sort(waiting[c.At])
	}
	for _, at := range places {
		free[at] = append(free[at], uint32(len(free[at])))
	}
	var near [][2]geom.Vec
	for from := range waiting {
		for to := range free {
			across, up := math.Hypot(from[0]-to[0], from[1]-to[1]), math.Abs(from[2]-to[2])
			inColumn := reach.Height > reach.Distance && across <= reach.Distance && up <= reach.Height
			if inColumn || from.DistanceSquared(to) <= reach.Distance*reach.Distance {
				near = append(near, [2]geom.Vec{from, to})
			}
		}
	}
	slices.SortFunc(near, func(a, b [2]geom.Vec) int {
		first, _ := reach.Between(a[0], a[1])
		second, _ := reach.Between(b[0], b[1])
		return cmp.Or(cmp.Compare(first, second), a[0].Compare(b[0]), a[1].Compare(b[1]))
	})
	pairs := map[key]key{}
	for _, p := range near {
		from, to := p[0], p[1]
		for _, keepNth := range []bool{true, false} {
			waiting[from] = slices.DeleteFunc(waiting[from], func(nth uint32) bool {
				i := 0
				if keepNth {
					i = slices.Index(free[to], nth)
				}
				if i < 0 || len(free[to]) == 0 {
					return false
				}
				pairs[key{from, nth}] = key{to, free[to][i]}
				free[to] = slices.Delete(free[to], i, i+1)
				return true
			})
		}
	}
	return pairs
}

func TestMatchingEqualsBruteForceInAnyOrder(t *testing.T) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 1))
		// A coarse grid makes stacks and ties common.
		grid, step := 1+random.IntN(12), []float64{1, 0.5, 0.3}[random.IntN(3)]
		place := func() geom.Vec {
			return geom.Vec{float64(random.IntN(grid)) * step, 4.3e8 + float64(random.IntN(grid)), float64(random.IntN(2))}
		}
		places := make([]geom.Vec, random.IntN(80))
		for i := range places {
			places[i] = place()
		}
		var changes []Change
		for range random.IntN(80) {
			c := Change{At: place(), Nth: uint32(random.IntN(4))}
			c.At[0] += float64(random.IntN(3)) * 0.25
			if !slices.Contains(changes, c) {
				changes = append(changes, c)
			}
		}
		reach := geom.Reach{Distance: []float64{0.01, 1, 2.5, 1000}[random.IntN(4)], Height: []float64{0, 0, 1, 4}[random.IntN(4)]}
		want := fmt.Sprint(bruteForce(changes, places, reach))
		for range 2 {
			if got := fmt.Sprint(matched(changes, places, reach)); got != want {
				t.Fatalf("seed %d:\n got %s\nwant %s", seed, got, want)
			}
			random.Shuffle(len(places), func(i, j int) { places[i], places[j] = places[j], places[i] })
			random.Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
		}
	}
}

// BenchmarkMatch matches one change for each instance, after an update has moved them all.
func BenchmarkMatch(b *testing.B) {
	scattered := func(random *rand.Rand, _ int) geom.Vec {
		return geom.Vec{random.Float64() * 2000, random.Float64() * 2000, 0}
	}
	onePlace := func(*rand.Rand, int) geom.Vec { return geom.Vec{} }
	for _, c := range []struct {
		name             string
		place            func(*rand.Rand, int) geom.Vec
		shift, tolerance float64
	}{
		{"nudged", scattered, 0.3, 1},
		{"stacked", onePlace, 0.3, 1},
		{"tolerance_1000", scattered, 30, 1000},
	} {
		for _, n := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", c.name, n), func(b *testing.B) {
				random, stacked := rand.New(rand.NewPCG(1, 1)), map[geom.Vec]uint32{}
				changes, places := make([]Change, n), make([]geom.Vec, n)
				for i := range n {
					at := c.place(random, i)
					changes[i], places[i] = Change{At: at, Nth: stacked[at]}, geom.Vec{at[0] + c.shift, at[1], 0}
					stacked[at]++
				}
				to := component(places)
				for b.Loop() {
					Instances(changes, to, geom.Reach{Distance: c.tolerance})
				}
			})
		}
	}
}
