package cluster

import (
	"math"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Blobs are the one thing that a partition's worlds share. Which of them a write finds must not change its result:
//
//   - A blob's own entry is never deferred, so it is there for all later writes.
//   - A `design_set` stores a manifest, which a write of another world may name, or a fork's state. Such a write waits
//     until the earlier ones are committed. A missing blob is an error and never an answer, so this only spares a stall.
//   - An import is refused if it lacks a blob, and drops its pages. It must find exactly those of its place in the
//     stream, so it waits for all earlier writes, and whatever changes the blobs waits for it.
//   - An entry is malformed if an earlier one has used its pages up, so it waits for that.
//   - A change of marks waits for all earlier writes, and is committed before any later one begins.

// isImport is true for a restore too, which is an import in a world's place.
func isImport(w *sequencer.Write) bool {
	return w.Upkeep.GetImport() != nil || w.Upkeep.GetRestore() != nil
}

// storesBlobs reports whether a write may add to the blobs.
func storesBlobs(w *sequencer.Write) bool {
	setsDesign := func(event *events.Event) bool { return event.GetDesignSet() != nil }
	return isImport(w) || slices.ContainsFunc(w.Batch.GetEvents(), setsDesign)
}

// mustSettleBefore reports whether a write has to wait until the backlog is empty.
func (b *backlog) mustSettleBefore(w *sequencer.Write) bool {
	return isImport(w) || b.imports > 0 && storesBlobs(w)
}

// usesAnyOf reports whether a write in the backlog came in one of some pages.
func (b *backlog) usesAnyOf(pieces *stored.Pieces) bool {
	isNamed := func(page store.BlobID) bool {
		return slices.ContainsFunc(pieces.Hashes, func(hash []byte) bool { return pageID(hash) == page })
	}
	return slices.ContainsFunc(b.paged, func(t *task) bool { return slices.ContainsFunc(t.pages, isNamed) })
}

// awaitManifests commits the earlier writes that may store a manifest, if a write may lack one.
func (a *applier) awaitManifests(w *sequencer.Write) error {
	mayLack, err := mayLackManifest(a.follower.service.Store, w)
	if err != nil || !mayLack {
		return err
	}
	return a.commitWhile(func() bool { return len(a.follower.backlog.lastTasks(storesBlobs, math.MaxUint64)) > 0 })
}

func mayLackManifest(data *store.Store, w *sequencer.Write) (bool, error) {
	for _, event := range w.Batch.GetEvents() {
		if event.GetWorldForked() != nil {
			return true, nil // Only its state says which.
		}
		if event.GetDesignSet() == nil {
			continue
		}
		for _, id := range history.BlobsOf(event) {
			has, err := data.HasBlob(id.Hash, id.Kind)
			if err != nil || !has {
				return true, err
			}
		}
	}
	return false, nil
}
