package demo

import (
	"math"
	"math/rand/v2"

	"github.com/coppice/coppice/events"
)

// Lengths are in centimetres. The forest is a square around the origin.
const (
	forestLevel = "Forest"

	metre       = 100
	forestReach = 150 * metre
	// spacing is the side of the plot that holds at most one instance.
	spacing = 3 * metre
)

type species struct{ component, singular, mesh string }

var (
	pines   = species{"Pines", "pine", "SM_Pine"}
	oaks    = species{"Oaks", "oak", "SM_Oak"}
	birches = species{"Birches", "birch", "SM_Birch"}
	bushes  = species{"Bushes", "bush", "SM_Bush"}
	rocks   = species{"Rocks", "rock", "SM_Rock"}

	flora = []species{pines, oaks, birches, bushes, rocks}
)

// spot is a place on the map.
type spot struct{ x, y float64 }

// growForest returns a valley: birches along a stream, oaks on the low ground,
// pines and rocks on the high, and bushes around the glades.
func growForest(random *rand.Rand) *events.Design {
	land := terrain{relief: newField(random, 160*metre), canopy: newField(random, 70*metre), bend: newField(random, 140*metre)}
	foliage := &events.Actor{Name: "Foliage", Class: "InstancedFoliageActor"}
	components := map[species]*events.Component{}
	for _, kind := range flora {
		components[kind] = &events.Component{Name: kind.component, Mesh: kind.mesh, Kind: events.ComponentKind_foliage}
		foliage.Components = append(foliage.Components, components[kind])
	}
	for x := -forestReach; x < forestReach; x += spacing {
		for y := -forestReach; y < forestReach; y += spacing {
			at := spot{float64(x) + spacing*0.9*random.Float64(), float64(y) + spacing*0.9*random.Float64()}
			if kind, grows := land.speciesAt(at, random); grows {
				components[kind].Instances = append(components[kind].Instances, land.sprout(at, random))
			}
		}
	}
	return &events.Design{Actors: []*events.Actor{foliage}}
}

type terrain struct{ relief, canopy, bend field }

func (t terrain) speciesAt(at spot, random *rand.Rand) (kind species, grows bool) {
	fromStream := math.Abs(at.y - 55*metre - 25*metre*t.bend.at(spot{at.x, 0}))
	// The noise frays each border, as seeds do.
	height, shade := t.relief.at(at)+0.25*random.NormFloat64(), t.canopy.at(at)+0.15*random.NormFloat64()
	switch luck := random.Float64(); {
	case fromStream < 4*metre:
		return rocks, luck < 0.06
	case fromStream < (10+8*random.Float64())*metre:
		return birches, luck < 0.7
	case shade < -0.75:
		return bushes, luck < 0.04
	case shade < -0.45 || luck < 0.06:
		return bushes, luck < 0.5
	case height > 0.5 && luck < 0.14:
		return rocks, true
	case height > -0.05:
		return pines, luck < 0.85
	default:
		return oaks, luck < 0.55
	}
}

func (t terrain) sprout(at spot, random *rand.Rand) *events.Instance {
	sin, cos := math.Sincos(math.Pi * random.Float64())
	size := 0.75 + 0.5*random.Float32()
	return &events.Instance{
		At:       []float64{math.Round(at.x), math.Round(at.y), math.Round(6 * metre * t.relief.at(at))},
		Rotation: []float32{0, 0, float32(sin), float32(cos)},
		Scale:    []float32{size, size, size},
	}
}

// field is smooth noise, mostly within ±1: a sum of ever shorter and lower waves.
type field []wave

type wave struct{ alongX, alongY, phase, height float64 }

func newField(random *rand.Rand, wavelength float64) field {
	waves, height := make(field, 8), 0.45
	for i := range waves {
		sin, cos := math.Sincos(2 * math.Pi * random.Float64())
		waves[i] = wave{2 * math.Pi * cos / wavelength, 2 * math.Pi * sin / wavelength, 2 * math.Pi * random.Float64(), height}
		wavelength, height = 0.8*wavelength, 0.8*height
	}
	return waves
}

func (f field) at(p spot) (sum float64) {
	for _, w := range f {
		sum += w.height * math.Sin(w.alongX*p.x+w.alongY*p.y+w.phase)
	}
	return sum
}
