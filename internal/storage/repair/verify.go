package repair

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/projection"
	"github.com/coppice/coppice/snapshot"
)

// Report says what a sound folder holds.
type Report struct {
	Worlds    int    `json:"worlds"`
	Events    uint64 `json:"events"`
	Snapshots int    `json:"snapshots"`
	// Rebuilt lists the worlds whose snapshots were made again.
	Rebuilt []string `json:"rebuilt,omitempty"`
	// WrongTimes lists the worlds that a restore to a time may have ended too early, since a clock was wrong.
	WrongTimes []string `json:"wrong_times,omitempty"`
}

// ErrSnapshot is wrapped by the error for a snapshot that is damaged or wrong, while the log is sound.
var ErrSnapshot = errors.New("nothing is lost")

// Verify checks a data folder, and names the first fault. It changes nothing, unless repair has it rebuild bad snapshots.
func Verify(ctx context.Context, dir string, repair bool, progress Progress) (*Report, error) {
	dirs, _, err := Stores(dir)
	if err != nil {
		return nil, err
	}
	sum := new(Report)
	for _, one := range dirs {
		s, err := store.OpenExisting(one, !repair)
		if err != nil {
			return nil, err
		}
		report, err := verify(ctx, s, progress, repair)
		if err = errors.Join(err, s.Close()); err != nil {
			return nil, fmt.Errorf("%s: %w", one, err)
		}
		sum.add(report)
	}
	return sum, nil
}

func verify(ctx context.Context, s *store.Store, progress Progress, repair bool) (*Report, error) {
	if progress == nil {
		progress = func(int) {}
	}
	if err := s.VerifyLog(progress); err != nil {
		return nil, err
	}
	report, past := new(Report), history.New(s, slog.New(slog.DiscardHandler))
	var badSnapshot error
	for _, head := range s.Heads() {
		r := replay{ctx: ctx, store: s, history: past, head: head, progress: progress}
		err := r.run()
		if err == nil && r.badSnapshot != nil && repair {
			report.Rebuilt, r.badSnapshot = append(report.Rebuilt, head.World), nil
			err = r.rebuildSnapshots()
		}
		if err != nil {
			return nil, fmt.Errorf("world %s, after seq %d: %w", head.World, r.sound, err)
		}
		if badSnapshot = cmp.Or(badSnapshot, r.badSnapshot); !head.Deleted {
			report.Worlds, report.Events, report.Snapshots = report.Worlds+1, report.Events+head.Seq-head.Base, report.Snapshots+len(r.snapshots)
		}
	}
	return report, cmp.Or(s.VerifyRest(), badSnapshot)
}

// replay folds one world from its origin, and compares each snapshot with the state at its seq.
type replay struct {
	ctx      context.Context
	store    *store.Store
	history  *history.History
	head     *stored.Head
	progress Progress

	snapshots   []uint64
	badSnapshot error
	// sound is the last seq of the last whole batch that was folded.
	sound uint64
}

func (r *replay) run() error {
	var err error
	if r.snapshots, err = r.store.SnapshotSeqs(r.head.World); err != nil {
		r.badSnapshot = fmt.Errorf("a snapshot of world %s is damaged, and %w", r.head.World, ErrSnapshot)
	}
	w, err := r.fold(r.compare)
	if err == nil && (w.Seq != r.head.Seq || w.Epoch != r.head.Epoch || !bytes.Equal(w.Manifest.Hash().Bytes(), r.head.Manifest)) {
		return fmt.Errorf("%w: its head differs from its log", store.ErrDamaged)
	}
	return err
}

// fold calls atSnapshot with the state at the seq of each snapshot.
func (r *replay) fold(atSnapshot func(*world.World) error) (w *world.World, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("folding fails: %v", cause)
		}
	}()
	if w, err = r.history.Origin(r.head.World); err != nil {
		return nil, err
	}
	source, batch := r.history.Of(r.head.World), []byte(nil)
	r.sound = w.Seq
	for record, err := range r.store.Scan(r.head.World, w.Seq+1, r.head.Seq) {
		if err = cmp.Or(err, r.ctx.Err()); err != nil {
			return nil, err
		}
		if len(batch) == 0 || !bytes.Equal(batch, record.BatchId) {
			r.sound, batch = w.Seq, record.BatchId
		}
		for _, fact := range record.Events {
			if err := projection.Fold(w, source, record, fact); err != nil {
				return nil, err
			}
		}
		if _, found := slices.BinarySearch(r.snapshots, w.Seq); found {
			if err := atSnapshot(w.Freeze()); err != nil {
				return nil, err
			}
		}
		r.progress(len(record.Events))
	}
	return w, nil
}

func (r *replay) compare(replayed *world.World) error {
	want, err := snapshot.Pack(replayed)
	if err != nil || r.badSnapshot != nil {
		return err
	}
	kept, err := r.history.Snapshot(r.head.World, replayed.Seq)
	var got []byte
	if err == nil {
		got, err = snapshot.Pack(kept)
	}
	if errors.Is(err, snapshot.ErrNewer) {
		return err
	} else if err != nil || !bytes.Equal(got, want) {
		r.badSnapshot = fmt.Errorf("world %s's snapshot at seq %d differs from a replay of its log, and %w", r.head.World, replayed.Seq, ErrSnapshot)
	}
	return nil
}

func (r *replay) rebuildSnapshots() error {
	if err := r.store.DropSnapshots(r.head.World); err != nil {
		return err
	}
	r.history = history.New(r.store, slog.New(slog.DiscardHandler)) // It must hold no state from a wrong snapshot.
	_, err := r.fold(func(w *world.World) error { return history.WriteSnapshot(r.store, r.head.World, w) })
	return err
}
