package cluster_test

import (
	"log/slog"
	"slices"
	"testing"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/stored"
)

const clearedStems = 20_000

// plantClearable gives inFirst one component, and returns a clear and a sync that each lead to a fact for every stem.
func (r *rig) plantClearable() (pair []*events.Event) {
	design, _ := servicetest.Forest(1, 1, clearedStems)
	staged, err := r.client.StageDesign(r.Context(), inFirst, design, nil)
	r.must(err)
	r.write(inFirst, servicetest.Event(r, `{"level": "Forest", "design_set": {"staged": %q}}`, staged))
	const component = `"actor": "Foliage", "component": "Species00"`
	return []*events.Event{
		servicetest.Event(r, `{"level": "Forest", "instances_cleared": {%s}}`, component),
		servicetest.Event(r, `{"level": "Forest", "component_synced": {%s, "staged": %q}}`, component, staged),
	}
}

func (r *rig) expectHead(want uint64) {
	r.Helper()
	page, err := r.client.Read(r.Context(), inFirst, &events.ReadRequest{Limit: 1})
	r.must(err)
	if page.Seq != want {
		r.Fatalf("the world is at seq %d, want %d", page.Seq, want)
	}
}

func TestNodesBoundABatchsFactsAlikeWhateverTheirMemory(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRig(t)
	starved := r.slowNode()
	r.node("b")
	r.awaitAgreement(2)
	pair := r.plantClearable()
	starved.deafen()
	release, err := starved.memory.Work.Reserve(t.Context(), starved.memory.Limit)
	r.must(err)

	tooLarge := &events.Batch{Id: client.NewID(), Shard: "s", Events: slices.Repeat(pair, 10)}
	_, refusal := r.client.Write(t.Context(), inFirst, tooLarge)
	if !client.HasCode(refusal, events.TooLarge) {
		t.Fatalf("got %v, want TooLarge", refusal)
	}
	r.write(inFirst, pair...)
	const last = 1 + 2*clearedStems
	r.expectHead(last)
	servicetest.Eventually(t, "the node without memory has applied both batches", func() bool {
		return starved.Keepers()[0].Store.Head(inFirst).GetSeq() == last
	})
	release()

	// The answer to a repeat is the one that this node decided by itself.
	err = verbs.Call(t.Context(), starved, verbs.Request{World: inFirst, Verb: "append"}, tooLarge, new(events.Receipt))
	if err == nil || err.Error() != refusal.Error() {
		t.Errorf("one node says %q, and the other %v", refusal, err)
	}
	r.awaitAgreement(2)
}

func TestANodesGateGoesByItsMemory(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const limit = 8 << 20
	config := verbs.KeeperConfig{Memory: verbs.NewMemory(limit), Log: slog.New(slog.DiscardHandler)}
	node, err := cluster.Start(t.Context(), r.client.Conn, t.TempDir(), r.options("a", "").Cluster, config)
	r.must(err)
	defer func() { r.must(node.Close()) }()
	request := verbs.Request{World: inFirst, Verb: "append", Body: make([]byte, events.MaxBatchBytes)}
	for held := 0; node.Admit(request) == nil; held += len(request.Body) {
		if held > limit {
			t.Fatal("the node admits more than all of its memory")
		}
	}
}

func TestAFollowerCutsATurnOfManyFactsShort(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRig(t)
	n := r.slowNode()
	pair := r.plantClearable()
	const writes = 6
	var entries [][]byte
	for range writes {
		batch := &events.Batch{Id: client.NewID(), Shard: "s", Events: pair}
		entries = append(entries, r.entry(&stored.Proposed{World: inFirst, Id: ulid.MustParse(batch.Id).Bytes(), Batch: batch}))
	}
	r.inject(cluster.Semantics, entries...)

	const last = 1 + writes*2*clearedStems
	var first uint64
	n.Keepers()[0].Store.Await(t.Context(), inFirst, func(head *stored.Head) bool {
		first = head.Seq
		return first > 1
	})
	if first == last {
		t.Error("one commit has held all of the facts")
	}
	r.expectHead(last)
}
