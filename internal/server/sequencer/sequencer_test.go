package sequencer

import (
	"bytes"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/oklog/ulid/v2"
	"go.uber.org/goleak"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/snapshot"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start returns a sequencer on a folder, and what stops it before the test ends.
func start(t *testing.T, dir string, tuning Tuning) (*Sequencer, func()) {
	s, err := store.Open(dir)
	must(t, err)
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	q := Start(s, history.New(s, log), log, tuning)
	stop := sync.OnceFunc(func() { q.Close(); must(t, s.Close()) })
	t.Cleanup(stop)
	return q, stop
}

func planting(id byte, players ...string) *Write {
	w := &Write{World: "w", ID: ulid.ULID{id}, Batch: &events.Batch{Shard: "s"}}
	for _, player := range players {
		w.Batch.Events = append(w.Batch.Events, &events.Event{Level: "Farm", Player: player, Body: &events.Event_InstanceAdded{
			InstanceAdded: &events.InstanceAdded{Actor: "a", Component: "c", At: []float64{float64(id), 0, 0}},
		}})
	}
	return w
}

func submit(t *testing.T, q *Sequencer, w *Write) *events.Receipt {
	t.Helper()
	receipt, err := q.Submit(w)
	must(t, err)
	return receipt
}

func current(t *testing.T, q *Sequencer) *world.World {
	t.Helper()
	w, err := q.Current("w")
	must(t, err)
	return w
}

func packed(t *testing.T, w *world.World) []byte {
	t.Helper()
	data, err := snapshot.Pack(w)
	must(t, err)
	return data
}

func TestRacingCopiesOfABatchApplyOnceAndReadersSeeWholeBatches(t *testing.T) {
	const batches, copies = 60, 3
	q, _ := start(t, t.TempDir(), Tuning{MinTail: 10})
	var firsts atomic.Int64
	var writing sync.WaitGroup
	for n := range batches * copies {
		writing.Go(func() {
			receipt, err := q.Submit(planting(byte(n/copies), "p", "q"))
			if err != nil {
				t.Error(err)
				return
			}
			if !receipt.Duplicate {
				firsts.Add(1)
			}
			w, err := q.Current("w")
			if err != nil || w.Seq < receipt.Seq || w.Seq%2 != 0 || w.Seq > q.store.Head("w").Seq || uint64(w.Counts.Added) != w.Seq {
				t.Errorf("after the receipt for seq %d, a reader got %+v, %v", receipt.Seq, w, err)
			}
		})
	}
	writing.Wait()
	if w := current(t, q); firsts.Load() != batches || w.Seq != 2*batches {
		t.Errorf("%d first receipts and seq %d", firsts.Load(), w.Seq)
	}
}

func TestAWriteThatFailsMidwayLeavesNothing(t *testing.T) {
	q, _ := start(t, t.TempDir(), Tuning{})
	submit(t, q, planting(1, "p"))
	before := packed(t, current(t, q))

	// The checks would refuse both: one panics while it is decided, and the other's second record can't be encoded.
	panics, torn := planting(2, "p", "p"), planting(3, make([]string, 3000)...)
	panics.Batch.Events[1].GetInstanceAdded().At = nil
	torn.Batch.Events = append(torn.Batch.Events, &events.Event{Player: "\xff", Body: &events.Event_ShardStarted{ShardStarted: new(events.ShardStarted)}})
	for _, w := range []*Write{panics, torn} {
		if _, err := q.Submit(w); err == nil {
			t.Fatalf("batch %d got a receipt", w.ID[0])
		}
		if after := current(t, q); !bytes.Equal(packed(t, after), before) {
			t.Fatalf("batch %d left the world at seq %d", w.ID[0], after.Seq)
		}
	}
	if receipt := submit(t, q, planting(3, "p")); receipt.Seq != 2 || receipt.Duplicate {
		t.Errorf("the next batch got %v", receipt)
	}
}

func TestAnIdleWorldLeavesMemoryAndComesBack(t *testing.T) {
	dir := t.TempDir()
	q, stop := start(t, dir, Tuning{})
	submit(t, q, planting(1, "p")) // The compressor's channel must be made outside the bubble.
	before := packed(t, current(t, q))
	stop()
	synctest.Test(t, func(t *testing.T) {
		q, _ := start(t, dir, Tuning{})
		inMemory := func(after time.Duration) int {
			time.Sleep(after)
			synctest.Wait()
			q.residents.mu.Lock()
			defer q.residents.mu.Unlock()
			return len(q.residents.worlds)
		}
		current(t, q)
		if soon, later := inMemory(defaultIdle/2), inMemory(defaultIdle); soon != 1 || later != 0 {
			t.Errorf("%d worlds are in memory soon after their use, and %d later", soon, later)
		}
		if !bytes.Equal(packed(t, current(t, q)), before) {
			t.Error("the world came back changed")
		}
	})
}

func TestADamagedSnapshotIsRebuiltFromTheLog(t *testing.T) {
	dir := t.TempDir()
	q, stop := start(t, dir, Tuning{MinTail: 1, TailFactor: 0.01})
	submit(t, q, planting(1, "p", "q"))
	before := current(t, q)
	stop()

	q, _ = start(t, dir, Tuning{})
	seq, head, err := q.store.Snapshot("w", before.Seq)
	if seq != before.Seq || err != nil {
		t.Fatalf("the snapshot is at seq %d, %v", seq, err)
	}
	must(t, q.store.DropSnapshots("w"))
	must(t, q.store.NewSnapshot("w").Finish(seq, head)) // Its parts are gone.
	if !bytes.Equal(packed(t, current(t, q)), packed(t, before)) {
		t.Error("the rebuilt world differs")
	}
	if seq, _, err := q.store.Snapshot("w", before.Seq); seq != 0 || err != nil {
		t.Errorf("the damaged snapshot is still there: seq %d, %v", seq, err)
	}
}

func TestAWipedWorldIsNotRebuiltFromWhatItWas(t *testing.T) {
	dir := t.TempDir()
	q, stop := start(t, dir, Tuning{MinTail: 4, TailFactor: 1000})
	submit(t, q, planting(1, "p", "q", "r", "s", "t"))
	wipe := &events.Event{Body: &events.Event_WorldWiped{WorldWiped: new(events.WorldWiped)}}
	wiped := submit(t, q, &Write{World: "w", ID: ulid.ULID{2}, Batch: &events.Batch{Shard: "s", Events: []*events.Event{wipe}}})
	stop()

	q, _ = start(t, dir, Tuning{})
	if seq, _, err := q.store.Snapshot("w", wiped.Seq); seq != wiped.Seq || err != nil {
		t.Errorf("the snapshot is at seq %d, and the wipe at %d: %v", seq, wiped.Seq, err)
	}
}
