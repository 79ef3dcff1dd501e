package presence

import (
	"fmt"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.LeaseExpired, batch.Rule[*events.LeaseExpired]{Decide: expire})
}

// resetLease begins a shard's lease anew, or ends it. One that is barred holds nothing, and so needs none (H1).
func resetLease(w *world.World, name string) {
	shard := w.Shards.At(world.Name(name))
	if shard.Lease > 0 && !shard.Barred {
		cow.Set(&w.Leases, w.Owner, world.Name(name), w.Seq)
	} else {
		cow.Delete(&w.Leases, w.Owner, world.Name(name))
	}
}

// expire decides a lease_expired (H3). Every node of a cluster sends one, and only the first finds that lease.
func expire(b *batch.Batch, e *events.LeaseExpired) error {
	began, running := b.World.Leases.Get(world.Name(e.Shard))
	if !running || began != e.Began {
		return nil
	}
	eviction := &events.ShardEvicted{
		Shard:      e.Shard,
		Reason:     fmt.Sprintf("its lease of %g s ran out", b.World.Shards.At(world.Name(e.Shard)).Lease),
		EndsVisits: true,
	}
	b.Event = kinds.ShardEvicted.New(eviction)
	return evict(b, eviction)
}
