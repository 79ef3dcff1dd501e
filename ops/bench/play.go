package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/coppice/coppice/events"
)

const (
	level, actor = "Forest", "Foliage"
	instances    = 1_000_000
	// The forest is 4 km across, in centimetres.
	side = 400_000
	// A world's clock moves on a second with so many events.
	eventsPerTick = 5000
	// Hazel is a bush, and is back within every run. The trees take longer than all but the long history.
	bushRegrowth, treeRegrowth = 2, 50
)

var (
	species = []string{"Oak", "Pine", "Birch", "Beech", "Maple", "Spruce", "Willow", "Hazel"}
	players = func() (names []string) {
		for n := range 1000 {
			names = append(names, fmt.Sprint("player-", 100_000+n*37))
		}
		return names
	}()
)

// tree holds no pointer, so that the benchmark's own garbage collector takes little of the machine.
type tree struct {
	at      [3]float64
	species uint8
}

// forest lists its trees in a random order, and play goes through them in that: no two events in a row are near each other.
type forest struct{ trees []tree }

func newForest() *forest {
	random, f := rand.New(rand.NewPCG(1, 0)), &forest{make([]tree, instances)}
	for i := range f.trees {
		f.trees[i] = tree{[3]float64{side * random.Float64(), side * random.Float64(), 5000 * random.Float64()}, uint8(random.IntN(len(species)))}
	}
	return f
}

func (f *forest) design() *events.Design {
	foliage := &events.Actor{Name: actor}
	for _, name := range species {
		foliage.Components = append(foliage.Components, &events.Component{Name: name, Mesh: "SM_" + name, Kind: events.ComponentKind_foliage, CustomCount: 1})
	}
	for i := range f.trees {
		component := foliage.Components[f.trees[i].species]
		component.Instances = append(component.Instances, &events.Instance{At: f.trees[i].at[:]})
	}
	return &events.Design{Actors: []*events.Actor{foliage}}
}

type kind uint8

const (
	removal kind = iota
	change
	addition
	tick
	// Only the fleet sets values.
	actorValue
	playerValue
)

var kindNames = [...]string{"instance_removed", "instance_changed", "instance_added", "clock_advanced"}

// deed is one event, as every system gets it.
type deed struct {
	tree
	kind   kind
	player uint16
	// value is a change's custom value, or a tick's reading.
	value float32
}

// sum stands for a set of instances: how many they are, and their whole centimetres of x.
type sum struct{ count, x int64 }

func (s *sum) add(at []float64) { s.count, s.x = s.count+1, s.x+int64(at[0]) }

func (s *sum) addValue(value float64) { s.add([]float64{value}) }

// holdings stand for a state: a sum for each kind of deed. That of values has their total in place of x.
type holdings [playerValue + 1]sum

// lane is one shard's play in one world. The lanes of a world take different trees, so every event applies.
type lane struct {
	world  string
	forest *forest
	random *rand.Rand
	// The lane is number index of count, and has done so many deeds since first.
	index, count, first, done int
	// sums are those of all that the lane has had acknowledged, by kind.
	sums [tick + 1]sum
}

// next fills in a batch: seven in ten are removals, two are changes and one is an addition.
func (l *lane) next(batch []deed) {
	for i := range batch {
		d := deed{tree: l.forest.trees[(l.first+l.done*l.count+l.index)%len(l.forest.trees)], player: uint16(l.random.IntN(len(players)))}
		l.done++
		switch roll := l.random.IntN(10); {
		case l.index == 0 && l.done%(eventsPerTick/l.count) == 0:
			d = deed{kind: tick, value: float32(l.done / (eventsPerTick / l.count))}
		case roll == 0:
			d.kind, d.at[0], d.at[1] = addition, side*l.random.Float64(), side*l.random.Float64()
		case roll < 3:
			d.kind, d.value = change, 0.01+l.random.Float32()
		}
		batch[i] = d
	}
}

// shape says who plays where.
type shape struct{ shards, worlds, batch int }

var (
	batched    = shape{64, 16, 100}
	single     = shape{256, 16, 1}
	manyWorlds = shape{64, 1000, 100}
)

func worldName(n int) string { return fmt.Sprint("world-", n) }

// play is the lanes of a shape, the same for every system. Shard s has every lane whose number is s, modulo the shards.
type play struct {
	shape
	lanes []*lane
}

func (f *forest) play(s shape) *play {
	p, perWorld := &play{shape: s}, max(s.shards/s.worlds, 1)
	for n := range s.worlds * perWorld {
		world := n % s.worlds
		p.lanes = append(p.lanes, &lane{
			world: worldName(world), forest: f, random: rand.New(rand.NewPCG(2, uint64(n))), index: n / s.worlds, count: perWorld, first: world * (instances / s.worlds),
		})
	}
	return p
}

// total sums all that has been acknowledged.
func (p *play) total() (sums [tick + 1]sum, all int64) {
	for _, l := range p.lanes {
		for k, s := range l.sums {
			sums[k].count, sums[k].x, all = sums[k].count+s.count, sums[k].x+s.x, all+s.count
		}
	}
	return sums, all
}
