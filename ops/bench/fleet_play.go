package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	fleetWorlds     = 32
	shardsPerWorld  = 8
	playersPerShard = 8
	largestBatch    = 5

	// A cell has more chests, and a player more stats, than a batch has events. So no batch sets a value twice.
	chestsPerCell = 10
	chestValue    = "stock"
)

var stats = []string{"health", "stamina", "hunger", "gold", "experience", "renown"}

// fleetDeed is one event of the fleet.
type fleetDeed struct {
	deed
	cell cell
	// which is the chest or the stat whose value it sets.
	which uint8
}

// fleetShard is one game server's part in the play.
type fleetShard struct {
	name, world string
	// cells are those around its players, in order.
	cells   []cell
	batches [][]fleetDeed
	// due is all that it must hear, its own events included.
	due hearing
}

// fleet is a whole play, made beforehand and the same for every system.
type fleet struct {
	shards []*fleetShard
	events int
	// leaves is the state at its end.
	leaves holdings
}

// newFleet makes a play in which each shard sends so many batches.
func newFleet(f *forest, batches int) *fleet {
	nearest := f.cells()
	for c, part := range nearest {
		x, y := cell(c).centre()
		distance := func(t tree) float64 { return math.Hypot(t.at[0]-x, t.at[1]-y) }
		slices.SortFunc(part.trees, func(a, b tree) int { return cmp.Compare(distance(a), distance(b)) })
	}
	all := new(fleet)
	for world := range fleetWorlds {
		all.addWorld(world, nearest, batches)
	}
	return all
}

// addWorld puts each player of a world in a cell of their own, so that every event applies in any order of shards.
func (f *fleet) addWorld(world int, nearest []forest, batches int) {
	random := rand.New(rand.NewPCG(4, uint64(world)))
	homes := random.Perm(len(nearest))
	shards := make([]*fleetShard, shardsPerWorld)
	for n := range shards {
		shard := &fleetShard{name: fmt.Sprint("shard-", n), world: worldName(world)}
		party := make([]*avatar, playersPerShard)
		for i := range party {
			player := n*playersPerShard + i
			home := cell(homes[player])
			party[i] = &avatar{player: uint16(player), home: home, trees: nearest[home].trees, random: random}
			shard.cells = append(shard.cells, home.around()...)
		}
		slices.Sort(shard.cells)
		shard.cells = slices.Compact(shard.cells)
		shard.script(party, batches, n == 0, random)
		shards[n] = shard
	}
	f.shards = append(f.shards, shards...)
	f.expect(shards)
}

// script writes a shard's batches, each of one player. The shard that keeps the clock ticks for all of them.
func (s *fleetShard) script(party []*avatar, batches int, keepsClock bool, random *rand.Rand) {
	const ownEventsPerTick = eventsPerTick / shardsPerWorld
	done := 0
	for range batches {
		player := party[random.IntN(len(party))]
		batch := make([]fleetDeed, 1+random.IntN(largestBatch))
		for i := range batch {
			done++
			if keepsClock && done%ownEventsPerTick == 0 {
				batch[i] = fleetDeed{deed: deed{kind: tick, value: float32(done / ownEventsPerTick)}, cell: everywhere}
			} else {
				batch[i] = player.next()
			}
		}
		s.batches = append(s.batches, batch)
	}
}

// expect works out what one world's shards must hear, and what they leave behind.
func (f *fleet) expect(shards []*fleetShard) {
	type valueKey struct {
		kind   kind
		player uint16
		which  uint8
	}
	values := map[valueKey]float32{}
	for _, writer := range shards {
		for _, d := range slices.Concat(writer.batches...) {
			f.events++
			switch d.kind {
			case actorValue, playerValue:
				values[valueKey{d.kind, d.player, d.which}] = d.value
			case removal, change, addition:
				f.leaves[d.kind].add(d.at[:])
			}
			for _, watcher := range shards {
				if d.cell == everywhere || slices.Contains(watcher.cells, d.cell) {
					watcher.due.add(sighting{kind: d.kind, cell: d.cell, x: int64(d.at[0]), value: d.value})
				}
			}
		}
	}
	for key, value := range values {
		f.leaves[key.kind].addValue(float64(value))
	}
}

// avatar is a player, who works outwards from the middle of a cell.
type avatar struct {
	player uint16
	home   cell
	// trees are those that are left, the nearest first.
	trees  []tree
	random *rand.Rand
	// How many values it has set of each kind.
	chestsUsed, statsSet int
}

// next returns a value one time in three, and otherwise what the forest's other plays do to a tree.
func (a *avatar) next() fleetDeed {
	d := fleetDeed{deed: deed{player: a.player}, cell: a.home}
	switch a.random.IntN(6) {
	case 0:
		a.chestsUsed++
		d.kind = actorValue
		d.which = uint8(a.chestsUsed % chestsPerCell)
		d.value = float32(a.chestsUsed)
	case 1:
		a.statsSet++
		d.kind = playerValue
		d.cell = nowhere
		d.which = uint8(a.statsSet % len(stats))
		d.value = float32(a.statsSet)
	default:
		a.workOnTree(&d.deed)
	}
	return d
}

func (a *avatar) workOnTree(d *deed) {
	d.tree = a.trees[0]
	a.trees = a.trees[1:]
	switch a.random.IntN(10) {
	case 0:
		d.kind = addition
		d.at[0] += 50 + 100*a.random.Float64()
	case 1, 2:
		d.kind = change
		d.value = 0.01 + a.random.Float32()
	default:
		d.kind = removal
	}
}
