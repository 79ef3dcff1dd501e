package sequencer

import (
	"fmt"
	"testing"

	"github.com/coppice/coppice/internal/model/world"
)

// Nothing serves this sequencer's queue, as when the disk is slower than the worlds.
func TestASnapshotWaitsForRoomInTheQueue(t *testing.T) {
	q := &Sequencer{tuning: Tuning{}.withDefaults(), snapshots: snapshotQueue{wake: newSignal()}}
	var last *resident
	for i := range 100 {
		last = &resident{name: fmt.Sprint("w", i)}
		last.mu.state = world.New()
		last.mu.state.Counts.Entries = 100_000
		last.mu.plan.tail.ReachesBack = true
		q.considerSnapshotLocked(last)
	}
	var queued int64
	for _, w := q.snapshots.pop(); w != nil; _, w = q.snapshots.pop() {
		queued += w.RoughFootprint()
	}
	if queued < maxQueuedBytes || queued > maxQueuedBytes+last.mu.state.RoughFootprint() {
		t.Errorf("the queue held %d bytes; want %d, and at most one world more", queued, maxQueuedBytes)
	}

	q.considerSnapshotLocked(last)
	if name, _ := q.snapshots.pop(); name != last.name {
		t.Error("a snapshot that found no room was not queued at the world's next turn")
	}
}
