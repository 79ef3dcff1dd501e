package geom

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// onGrid gives many equal coordinates and distances.
func onGrid(random *rand.Rand) Vec {
	return Vec{float64(random.IntN(12)), float64(random.IntN(12)), float64(random.IntN(3))}
}

func TestMinusZeroIsZero(t *testing.T) {
	if at := At([]float64{math.Copysign(0, -1), 0, 0}); math.Signbit(at[0]) {
		t.Error("-0 kept its sign")
	}
}

func TestTreeAgreesWithBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for size := range 80 {
		var places []Vec
		for range 2 * size {
			places = append(places, onGrid(random))
		}
		slices.SortFunc(places, Vec.Compare)
		tree := NewTree(slices.Compact(places))
		places, pool, taken := tree.Places(), tree.Pool(), map[int]bool{}
		for range 40 {
			to, reach := onGrid(random), float64(random.IntN(6))
			box, nearest := Around(to, Vec{reach, reach, 1}), -1
			var within []int
			for i, p := range places {
				if math.Abs(p[0]-to[0]) <= reach && math.Abs(p[1]-to[1]) <= reach && math.Abs(p[2]-to[2]) <= 1 {
					within = append(within, i)
				}
				if d := p.DistanceSquared(to); taken[i] || d > reach*reach {
					continue
				} else if nearest < 0 || d < places[nearest].DistanceSquared(to) || d == places[nearest].DistanceSquared(to) && p.Compare(places[nearest]) < 0 {
					nearest = i
				}
			}
			if got := slices.Sorted(tree.Within(box)); !slices.Equal(got, within) {
				t.Fatalf("within %v: %v, want %v", box, got, within)
			}
			if got, ok := pool.Nearest(to, Reach{Distance: reach}); got != nearest || ok != (nearest >= 0) {
				t.Fatalf("nearest %v within %v: %d, want %d", to, reach, got, nearest)
			} else if ok {
				pool.Take(got)
				taken[got] = true
			}
		}
	}
}

func TestBoundsTreeAgreesWithBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for size := range 60 {
		items := make([]Bounded[int], size)
		for i := range items {
			items[i] = Bounded[int]{Around(onGrid(random), onGrid(random).scale(0.25)), i}
		}
		tree := NewBoundsTree(slices.Clone(items))
		for range 20 {
			box := Around(onGrid(random), onGrid(random).scale(0.1))
			var want []int
			for _, item := range items {
				if item.Bounds.Overlaps(box) {
					want = append(want, item.Item)
				}
			}
			if got := slices.Sorted(tree.Overlapping(box)); !slices.Equal(got, want) {
				t.Fatalf("overlapping %v: %v, want %v", box, got, want)
			}
		}
	}
}

// A1. Each solid is turned about x, near the origin and far out, and judged by its formula in its own frame.
func TestSolidsAgreeWithTheirFormulas(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	for round := range 40 {
		center, angle := Vec{7.5e7, 4.3e8, 0}.scale(float64(round%2)), 2*math.Pi*random.Float64()
		sin, cos := math.Sincos(angle)
		rotation := []float64{3 * math.Sin(angle/2), 0, 0, 3 * math.Cos(angle/2)}
		place := func(l Vec) Vec { return center.add(Vec{l[0], cos*l[1] - sin*l[2], sin*l[1] + cos*l[2]}) }
		var corners, tips []Vec
		for _, sign := range []float64{-1, 1} {
			tips = append(tips, place(Vec{5 * sign, 0, 0}), place(Vec{0, 5 * sign, 0}), place(Vec{0, 0, 5 * sign}))
			corners = append(corners, place(Vec{2 * sign, 3, 4}), place(Vec{2 * sign, -3, 4}), place(Vec{2 * sign, 3, -4}), place(Vec{2 * sign, -3, -4}))
		}
		inBox := func(x, y, z float64) bool { return x <= 2 && y <= 3 && z <= 4 }
		for name, c := range map[string]struct {
			solid  Solid
			inside func(x, y, z float64) bool
		}{
			"box":         {Box(center, Vec{2, 3, 4}, rotation), inBox},
			"hull of box": {Hull(corners), inBox},
			"octahedron":  {Hull(tips), func(x, y, z float64) bool { return x+y+z <= 5 }},
			"sphere":      {Sphere(center, 5), func(x, y, z float64) bool { return x*x+y*y+z*z <= 25 }},
			"capsule":     {Capsule(center, 3, 5, rotation), func(x, y, z float64) bool { return x*x+y*y+math.Pow(max(z-2, 0), 2) <= 9 }},
		} {
			for range 300 { // Whole numbers put many places on a surface, which is inside.
				l := Vec{float64(random.IntN(13) - 6), float64(random.IntN(13) - 6), float64(random.IntN(13) - 6)}
				want := c.inside(math.Abs(l[0]), math.Abs(l[1]), math.Abs(l[2]))
				if p := place(l); c.solid.Contains(p) != want || want && !c.solid.Bounds().Contains(p) {
					t.Fatalf("%s at %v, turned by %v: %v is inside: %v", name, center, angle, l, !want)
				}
			}
		}
	}
}
