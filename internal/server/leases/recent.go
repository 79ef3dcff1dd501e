package leases

import "time"

const (
	// generationBytes bounds each of the two generations of names.
	generationBytes = 4 << 20
	// nameOverhead is about what an entry takes beside its texts.
	nameOverhead = 128
)

type name struct{ world, shard string }

// recent remembers when shards were last heard, only to show that. Any request can name a new shard, so once the young
// generation is full, the old one is forgotten.
type recent struct {
	young, old map[name]time.Time
	bytes      int
}

func (r *recent) note(who name, at time.Time) {
	if r.young == nil || r.bytes > generationBytes {
		r.old = r.young
		r.young = map[name]time.Time{}
		r.bytes = 0
	}
	if _, known := r.young[who]; !known {
		r.bytes += len(who.world) + len(who.shard) + nameOverhead
	}
	r.young[who] = at
}

func (r *recent) at(who name) time.Time {
	if last, known := r.young[who]; known {
		return last
	}
	return r.old[who]
}
