package design

import "sync"

// maxRecentBytes bounds the designs that a library keeps in memory for nobody.
const maxRecentBytes = 32 << 20

// recentLevels holds on to the designs that were last loaded. That bridges the moment between checking a design and a
// world's taking hold of it, and serves those who look into an earlier design event by event.
//
// The latest stays whatever its size, or a large one would be loaded again after each garbage collection.
// Manifests are never held so: each would keep all the designs that it has loaded.
type recentLevels struct {
	mu sync.Mutex
	// kept goes from the earliest, and bytes is the sum of its sizes.
	kept  []sizedLevel
	bytes int
}

type sizedLevel struct {
	level *Level
	bytes int
}

func (r *recentLevels) keep(level *Level) {
	added := sizedLevel{level, level.footprint()}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kept = append(r.kept, added)
	r.bytes += added.bytes
	for r.bytes > maxRecentBytes && len(r.kept) > 1 {
		r.bytes -= r.kept[0].bytes
		r.kept[0] = sizedLevel{} // The array would keep it alive.
		r.kept = r.kept[1:]
	}
}

// footprint estimates the bytes of memory that a design takes.
func (l *Level) footprint() int {
	const (
		// itemBytes is for anything that has a name, with its places in the maps.
		itemBytes = 500
		// decodedFactor is how many times its encoding a message takes.
		decodedFactor = 5
	)
	bytes := 2 * itemBytes
	if l.placeList != nil {
		bytes += int(l.placeList.Bytes())
	}
	for _, actor := range l.Actors {
		bytes += itemBytes + decodedFactor*actor.Described.SizeVT()
		for _, component := range actor.Components {
			bytes += itemBytes + component.Bytes()
		}
	}
	for _, area := range l.Areas {
		bytes += itemBytes + decodedFactor*area.SizeVT()
	}
	for _, trigger := range l.Triggers {
		bytes += itemBytes + decodedFactor*trigger.SizeVT()
	}
	for _, parameters := range l.collections {
		bytes += itemBytes * (1 + len(parameters))
	}
	return bytes
}
