package repair

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/lineage"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Extract is one world of some backups, verified, in a folder of its own.
type Extract struct {
	Head  *stored.Head
	Slots int
	// HasWrongTimes is as for [Report.WrongTimes].
	HasWrongTimes bool

	store   *store.Store
	history *history.History
}

// ExtractWorld restores one world to an empty folder, as its backups have it. The caller must close the result.
func ExtractWorld(ctx context.Context, dir, world string, r Restoring) (*Extract, error) {
	r.Wants = func(name string) bool { return name == world }
	r.Unmarked = true
	// A cluster's other partitions have nothing of it, and needn't be fetched.
	r.Pieces = slices.DeleteFunc(slices.Clone(r.Pieces), func(piece Piece) bool {
		return piece.Partitions > 0 && piece.Partition != store.PartitionOf(world, piece.Partitions)
	})
	report, err := Restore(ctx, dir, r)
	if err != nil {
		return nil, err
	}
	s, err := store.OpenExisting(dir, true)
	if err != nil {
		return nil, err
	}
	e := &Extract{Head: s.Head(world), HasWrongTimes: len(report.WrongTimes) > 0, store: s}
	e.history = history.New(s, slog.New(slog.DiscardHandler))
	if err := e.examine(world, r.Until); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func (e *Extract) examine(world string, until time.Time) error {
	switch {
	case e.Head == nil && until.IsZero():
		return fmt.Errorf("the backup has no world %s; check the name, or use another backup. "+
			"`coppice world import` takes an export under another name", world)
	case e.Head == nil:
		return fmt.Errorf("the backup has nothing of world %s from before that time; "+
			"check the name, give a later time, or use an earlier backup", world)
	case e.Head.Deleted:
		return fmt.Errorf("world %s is deleted in the backup; give a time before that with --until, "+
			"or use an earlier backup", world)
	}
	rebuilt, err := e.history.Rebuild(world, e.Head.Seq)
	if err != nil {
		return err
	}
	e.Slots = len(history.SlotSeqs(rebuilt.World))
	return nil
}

// Lineage says which of the world's histories this is.
func (e *Extract) Lineage() string {
	return lineage.Place{Seq: e.Head.Seq, Epoch: e.Head.Epoch, Time: e.Head.Time, Marks: e.Head.Restores}.Token()
}

// Export writes the world as `coppice world export` does.
func (e *Extract) Export(out io.Writer) error {
	return e.store.DumpWorld(out, e.Head.World, func(through uint64) ([]store.BlobID, error) {
		log, err := e.history.LogOf(e.Head.World, through)
		if err != nil {
			return nil, err
		}
		_, blobs, err := log.Prove(e.history.Designs())
		return blobs, err
	})
}

// Close leaves the folder for the caller to delete.
func (e *Extract) Close() error { return e.store.Close() }
