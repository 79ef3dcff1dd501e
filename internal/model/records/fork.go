package records

import "github.com/coppice/coppice/internal/model/world"

// forkSeq is the seq of a world_forked, and so of every record that the new world begins with.
const forkSeq = 1

// forkedOrigins is where the identities of a fork's added instances begin, beyond any seq to come.
const forkedOrigins = 1 << 62

// forking is a fork that is being made.
type forking struct {
	w *world.World
	// lastOrigin is the identity that an added instance was last given.
	lastOrigin uint64
}

// Fork returns a frozen world's state as that of a new world at its first seq:
// every record was written then, and there are no slots, shards or past updates.
func Fork(from *world.World) *world.World {
	f := &forking{w: world.New(), lastOrigin: forkedOrigins}
	f.w.Seq = forkSeq
	for _, kind := range worldKinds {
		kind.fork(f.w, from)
	}
	for name, level := range from.Levels.All() {
		for _, kind := range levelKinds {
			kind.fork(f, string(name), level)
		}
		f.w.MarkUnswept(string(name))
	}
	return f.w
}
