package cluster_test

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/server/natsapi"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// neighbour shares its partition with inFirst.
var neighbour = func() string {
	name := inFirst + "n"
	for store.PartitionOf(name, 2) != 0 {
		name += "n"
	}
	return name
}()

// slowNode is a node whose turns a test can hold up.
type slowNode struct {
	*cluster.Node
	rig    *rig
	data   string
	memory *verbs.Memory
	// deafen has it take no more requests from clients.
	deafen, stop func()
}

// slowNode starts node a, which follows the first partition.
func (r *rig) slowNode() *slowNode {
	n := &slowNode{rig: r, data: r.TempDir(), memory: verbs.NewMemory(verbs.DefaultMemory)}
	log := slog.New(slog.NewTextHandler(r.Output(), nil))
	conn := servicetest.Connect(r, r.url).Conn
	config := verbs.KeeperConfig{Memory: n.memory, Log: log}
	var err error
	n.Node, err = cluster.Start(r.Context(), conn, n.data, r.options("a", "", 0).Cluster, config)
	r.must(err)
	server, err := natsapi.Serve(conn, verbs.NewDrain(n.Node), nil, nil, log)
	r.must(err)
	r.must(conn.Flush())
	n.deafen = sync.OnceFunc(server.Close)
	n.stop = sync.OnceFunc(func() {
		n.deafen()
		r.must(n.Close())
		conn.Close()
	})
	r.Cleanup(n.stop)
	r.awaitAgreement(1)
	return n
}

// holdUp makes the next write to inFirst take until release is called, by a turn that is never stored.
func (n *slowNode) holdUp() (release func()) {
	write := &sequencer.Write{World: inFirst, Decision: new(events.Decision)}
	turn, err := n.Keepers()[0].Sequencer.Apply([]*sequencer.Write{write})
	n.rig.must(err)
	release = sync.OnceFunc(turn.Abandon)
	n.rig.Cleanup(release)
	return release
}

// writeNeighbour writes one event, which must get a given seq and be read back.
func (r *rig) writeNeighbour(want uint64) {
	r.Helper()
	receipt := r.write(neighbour, r.oneEvent().Batch.Events...)
	log := servicetest.Log(r, r.client, neighbour, 0)
	if receipt.Seq != want || len(log) != int(want) {
		r.Fatalf("the write got seq %d and the log has %d events, want %d", receipt.Seq, len(log), want)
	}
}

// expectBatches checks that the log of inFirst has exactly some batches of one event, in order.
func (r *rig) expectBatches(want ...string) {
	r.Helper()
	var got []string
	for _, event := range servicetest.Log(r, r.client, inFirst, 0) {
		got = append(got, event.BatchId)
	}
	if !slices.Equal(got, want) {
		r.Fatalf("the log has the batches %v, want %v", got, want)
	}
}

// injectOne puts a write to inFirst in the stream, and returns its batch's id and its message.
func (r *rig) injectOne() (string, uint64) {
	proposed := r.oneEvent()
	return proposed.Batch.Id, r.inject(cluster.Semantics, r.entry(proposed))
}

func TestASlowWriteHoldsUpOnlyItsOwnWorld(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRig(t)
	release := r.slowNode().holdUp()
	first, _ := r.injectOne()
	second, _ := r.injectOne()

	var waiting sync.WaitGroup
	defer waiting.Wait()
	defer release()
	third := r.oneEvent().Batch
	waiting.Go(func() {
		receipt, err := r.client.Write(t.Context(), inFirst, third)
		if receipt.GetSeq() != 3 {
			t.Errorf("the write behind the slow ones: %v, %v", receipt, err)
		}
	})
	waiting.Go(func() {
		// Another node may have acknowledged the slow writes, so a read must wait for them.
		page, err := r.client.Read(t.Context(), inFirst, new(events.ReadRequest))
		if page.GetSeq() < 2 {
			t.Errorf("the read behind the slow writes: %v, %v", page, err)
		}
	})
	for seq := range uint64(20) {
		r.writeNeighbour(seq + 1)
	}
	release()
	waiting.Wait()
	r.expectBatches(first, second, third.Id)
}

func TestADeferredWriteIsAppliedOnceAfterAKill(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRig(t)
	a := r.slowNode()
	release := a.holdUp()
	first, _ := r.injectOne()
	r.writeNeighbour(1)
	second, _ := r.injectOne()
	r.writeNeighbour(2)
	// A kill would leave this folder.
	killed := t.TempDir()
	r.must(os.CopyFS(killed, os.DirFS(a.data)))
	release()
	a.stop()

	servicetest.Start(t, r.options("a", killed, 0))
	r.expectBatches(first, second)
	r.writeNeighbour(3)
	// This one replays the stream without any delay.
	r.node("b", 0)
	r.awaitAgreement(2)
}

func TestADeferredWriteHoldsTrimmingBackAndUpsetsNoAgreement(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRig(t)
	a := r.slowNode()
	b := r.node("b", 0)
	r.writeNeighbour(1)
	r.awaitAgreement(2)
	release := a.holdUp()
	slow, message := r.injectOne()
	r.writeNeighbour(2)
	r.await("the stream is trimmed up to the slow write", func(p *events.Partition) bool { return p.First >= message-1 })
	r.writeNeighbour(3)
	if first := r.firstStream().CachedInfo().State.FirstSeq; first > message {
		t.Fatalf("the stream begins at %d, after the deferred message %d", first, message)
	}

	release()
	r.await("the stream is trimmed past it", func(p *events.Partition) bool { return p.First > message })
	b.Stop()
	b.Resume() // It forgets its verdict.
	r.writeNeighbour(4)
	r.awaitAgreement(2)
	r.expectBatches(slow)
}

func TestANodeThatStopsStoresItsDeferredWrites(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRig(t)
	a := r.slowNode()
	release := a.holdUp()
	r.injectOne()
	r.writeNeighbour(1)

	stopping, stopped := context.WithCancel(t.Context())
	go func() {
		defer stopped()
		a.stop()
	}()
	servicetest.Eventually(t, "the node has stopped following", func() bool {
		err := verbs.Call(stopping, a.Node, verbs.Request{World: neighbour, Verb: "read"},
			new(events.ReadRequest), new(events.History))
		return client.HasCode(err, events.Unavailable)
	})
	release()
	<-stopping.Done()

	file, err := store.OpenExisting(store.PartitionDir(a.data, 0), true)
	r.must(err)
	if seq := file.Head(inFirst).GetSeq(); seq != 1 {
		t.Errorf("the slow world is at seq %d", seq)
	}
	r.must(file.Close())
}

func TestAnOperatorSkipsAWriteThatNeverEnds(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRig(t)
	release := r.slowNode().holdUp()
	_, message := r.injectOne()
	r.writeNeighbour(1)
	later, _ := r.injectOne()

	r.must(r.skip(message, message))
	release()
	r.expectBatches(later)
	r.writeNeighbour(2)
	r.node("b", 0)
	r.awaitAgreement(2)
}
