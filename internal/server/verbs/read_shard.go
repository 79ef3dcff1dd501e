package verbs

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/streaming"
)

// A read with a shard gives the events of the levels that the shard was in at the time (H6). The scan follows those
// through the log, but must know where the shard was at the read's after. To rebuild the world as of then would cost
// far more than the read. So, from the cheapest on:
//
//  1. An earlier read has left a position at or before after, and the log is followed from there.
//  2. Nothing has moved the shard since after, and the present state tells.
//  3. The state at after is rebuilt.
//
// A position is a fact about one edition of the log, so it is never out of date, and losing one costs only time.

// position is the levels that a shard was in at a seq, in order. It never changes.
type position struct {
	seq    uint64
	levels []string
}

type positionKey struct {
	world store.Edition
	shard string
}

// positions are where a shard's last read began and ended. The first serves a read that is sent again.
type positions [2]position

// follower is a shard's levels, as of the last event that a read has looked at.
type follower struct {
	shard string
	began position
	// moved is nil until a fact may have moved the shard, which in most reads none does.
	moved *streaming.Levels
}

func (f *follower) has(level string) bool {
	if f.moved != nil {
		return f.moved.Has(level)
	}
	_, found := slices.BinarySearch(f.began.levels, level)
	return found
}

// levels returns them in order. The caller must not change them.
func (f *follower) levels() []string {
	if f.moved != nil {
		return f.moved.List()
	}
	return f.began.levels
}

func (c *call) followerAt(shard string, seq uint64) (*follower, error) {
	if f := c.followerIfKnown(shard, seq); f != nil {
		return f, nil
	}
	levels, err := c.levelsAt(shard, seq)
	if err != nil {
		return nil, err
	}
	return &follower{shard: shard, began: position{seq, slices.Sorted(slices.Values(levels))}}, nil
}

// followerIfKnown is followerAt for a seq at which an earlier read has left a position. Otherwise it returns nil.
func (c *call) followerIfKnown(shard string, seq uint64) *follower {
	kept, ok := c.positions.Get(positionKey{c.edition, shard})
	i := slices.IndexFunc(kept[:], func(at position) bool { return at.seq == seq })
	if !ok || i < 0 || seq <= c.store.Head(c.world).Base {
		return nil
	}
	return &follower{shard: shard, began: kept[i]}
}

// remember leaves the positions for the shard's next read.
func (c *call) remember(f *follower, through uint64) {
	kept := positions{f.began, {through, f.levels()}}
	const stringHeader = 16
	size := len(f.shard)
	for _, at := range kept {
		for _, level := range at.levels {
			size += len(level) + stringHeader
		}
	}
	c.positions.Put(positionKey{c.edition, f.shard}, kept, int64(size))
}

func (c *call) levelsAt(shard string, seq uint64) ([]string, error) {
	head := c.store.Head(c.world)
	if seq < head.Base {
		return nil, tooOld(c.world, head.Base)
	}
	if seq == 0 {
		return nil, nil
	}
	kept, _ := c.positions.Get(positionKey{c.edition, shard})
	for _, from := range slices.Backward(kept[:]) {
		if from.seq > head.Base && from.seq <= seq && seq-from.seq <= scanEvents {
			levels := streaming.NewLevels(shard, from.levels)
			err := c.eachFact(from.seq, seq, func(fact *events.Event, writer string) { levels.Follow(fact, writer) })
			return levels.List(), err
		}
	}
	w, err := c.stateForLevels(shard, seq)
	if err != nil {
		return nil, err
	}
	return w.LevelsOf(shard), nil
}

// stateForLevels returns a state in which the shard is where it was at seq.
func (c *call) stateForLevels(shard string, seq uint64) (*world.World, error) {
	w, err := c.sequencer.Current(c.world)
	if err != nil {
		return nil, err
	}
	if w.Seq-seq > scanEvents {
		return c.stateAt(seq)
	}
	levels := streaming.NewLevels(shard, nil)
	moved := false
	err = c.eachFact(seq, w.Seq, func(fact *events.Event, writer string) {
		moved = moved || levels.Moves(fact, writer)
	})
	if err != nil || !moved {
		return w, err
	}
	return c.stateAt(seq)
}

func (c *call) eachFact(after, through uint64, visit func(fact *events.Event, writer string)) error {
	if after == through {
		return nil
	}
	for record, err := range c.store.Records(c.world, after+1, through) {
		if err != nil {
			return err
		}
		for i, fact := range record.Events {
			if seq := record.Seq + uint64(i); seq > after && seq <= through {
				visit(fact, record.Shard)
			}
		}
	}
	return nil
}

// follow takes in a fact that moves shards, and reports whether the shard was in its level before it.
func (c *call) follow(f *follower, fact *events.Event, seq uint64, writer string) (wasIn bool, err error) {
	if fact.GetWorldForked().GetWithShards() {
		w, err := c.stateAt(seq)
		if err != nil {
			return false, err
		}
		f.moved = streaming.NewLevels(f.shard, w.LevelsOf(f.shard))
	}
	if f.moved == nil {
		f.moved = streaming.NewLevels(f.shard, f.began.levels)
	}
	wasIn = f.has(fact.Level)
	f.moved.Follow(fact, writer)
	return wasIn, nil
}

// hearReader renews the lease of a read's shard, and returns how long the read may be held. A third of the lease lets
// a watch alone keep it (H2).
func (c *call) hearReader(request *events.ReadRequest) (wait float64, err error) {
	if request.Shard == "" {
		if request.Session != nil {
			return 0, events.Errorf(events.Invalid, "session: is given without a shard; give both, or neither")
		}
		return request.Wait, nil
	}
	if err := events.CheckName("shard", request.Shard); err != nil {
		return 0, err
	}
	head, err := c.head()
	if err != nil {
		return 0, err
	}
	if err := c.hearEverywhere(request.Shard, request.Session); err != nil {
		return 0, err
	}
	if head.Leased != 0 {
		if err := c.watchLeases(head); err != nil {
			return 0, err
		}
	}
	if lease := c.leases.Length(c.world, request.Shard); lease > 0 {
		return min(request.Wait, lease.Seconds()/3), nil
	}
	return request.Wait, nil
}
