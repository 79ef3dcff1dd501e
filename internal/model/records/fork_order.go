package records

import (
	"math"

	"github.com/coppice/coppice/internal/model/world"
)

// What a part of a map resets as it streams in depends on what came first: its last build, the arrival
// in the map, an area's placing, a mark (A10). A world tells that by seqs, and a fork has none of them.
// It keeps the order in the three numbers that no later seq is below:
//
//	0          before the arrival
//	forkSeq    the arrival, and the builds since
//	afterAll   after all of those
//
// That is exact but for a mark that some parts have met since the arrival, while others were built just before it.
const afterAll = forkSeq + 1

// order is how a frozen world's builds lie to its arrivals.
type order struct {
	from *world.World
	// builds holds each level's LastBuild in the fork, and parts each map's levels.
	builds map[string]uint64
	parts  map[string][]string
}

func orderOf(from *world.World) (order, error) {
	o := order{from: from, builds: map[string]uint64{}, parts: map[string][]string{}}
	for name, level := range from.Levels.All() {
		mapName, err := from.Manifest.MapOf(string(name))
		if err != nil {
			return o, err
		}
		o.parts[mapName] = append(o.parts[mapName], string(name))
		if level.LastBuild >= o.pivot(mapName) {
			o.builds[string(name)] = forkSeq
		}
	}
	return o, nil
}

// pivot returns the seq that becomes forkSeq in a map.
// A load leaves no arrival, and then the latest mark takes its place.
func (o order) pivot(mapName string) uint64 {
	arrival, arrived := o.from.Arrivals.Get(world.Name(mapName))
	if arrived {
		return arrival.Seq
	}
	latest := uint64(1)
	for _, area := range o.from.Level(mapName).Areas.All() {
		latest = max(latest, area.Asked)
	}
	return latest
}

// keepInAreas gives the fork's areas their places in the order.
func (o order) keepInAreas(to *world.World) {
	for mapName, parts := range o.parts {
		arrival, arrived := o.from.Arrivals.Get(world.Name(mapName))
		for _, host := range parts {
			for name, original := range o.from.Level(host).Areas.All() {
				area := to.Level(host).Area(string(name))
				area.Asked = o.asked(original.Asked, host, parts)
				if arrived && original.Since > arrival.Judged.Seq {
					area.Since = afterAll
				}
				to.SetArea(host, string(name), area)
			}
		}
	}
}

// asked returns the number for an area's Asked under which the fewest parts reset otherwise than they would have.
func (o order) asked(original uint64, host string, parts []string) uint64 {
	if original == 0 {
		return 0
	}
	best := uint64(0)
	fewest := math.MaxInt
	// Among equals the lowest wins that still reaches the parts which nobody has written to.
	for _, candidate := range []uint64{forkSeq, afterAll, 0} {
		wrong := 0
		for _, part := range parts {
			was, is := o.buildBefore(part)
			if part != host && (was < original) != (is < candidate) {
				wrong++
			}
		}
		if wrong < fewest {
			best = candidate
			fewest = wrong
		}
	}
	return best
}

// buildBefore returns the build that a level's next one to be decided follows, in the old world and in the fork.
func (o order) buildBefore(name string) (was, is uint64) {
	level := o.from.Level(name)
	if len(level.Builds) > 0 {
		return level.Builds[0].Previous, 0
	}
	return level.LastBuild, o.builds[name]
}
