package repair

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/lineage"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Resetting says how to bring a folder's times back to the present.
type Resetting struct {
	Now time.Time
	// Fold allows giving up a world's history, where nothing else brings its time back.
	Fold  bool
	Apply bool
}

// Reset is what was, or would be, done about one world whose times are ahead.
type Reset struct {
	World string `json:"world"`
	// Unbarred says that the world refused every write as too old, and takes them after the reset.
	Unbarred bool `json:"unbarred"`
	// Latest is the time of its last event before the reset, and StillAhead says that this stays ahead.
	Latest     time.Time `json:"latest"`
	StillAhead bool      `json:"still_ahead"`
	// Folded counts the events that go into its base.
	Folded  uint64 `json:"folded"`
	Applied bool   `json:"applied"`
}

// ResetClock brings back the times that a wrong clock has left in a folder's future.
//
// A world has two. Its horizon, before which batch ids are refused, is only a field of its head. It becomes the
// present and no earlier, since the outcomes of all earlier batches may be gone. Its latest time is in its records,
// which the hash chain covers, so that can change only in a base that replaces them all.
//
// Each world is one transaction, so a reset that is cut off can be repeated.
func ResetClock(ctx context.Context, dir string, r Resetting) ([]Reset, error) {
	marker, err := store.ReadMarker(dir)
	if err != nil {
		return nil, err
	}
	if marker != nil && marker.Cluster != "" && r.Apply {
		return nil, fmt.Errorf("%s is a node's folder, and must stay the same as its peers'; restore a backup of "+
			"the cluster with --partitions, reset that folder, and begin a new cluster from it", dir)
	}
	dirs, _, err := Stores(dir)
	if err != nil {
		return nil, err
	}
	var all []Reset
	for _, one := range dirs {
		s, err := store.OpenExisting(one, !r.Apply)
		if err != nil {
			return nil, err
		}
		resets, err := r.resetStore(ctx, s)
		err = errors.Join(err, s.Close())
		if err != nil {
			return nil, err
		}
		all = append(all, resets...)
	}
	return all, nil
}

func (r Resetting) isAhead(micros int64) bool {
	return time.UnixMicro(micros).Sub(r.Now) > clock.Tolerance
}

func (r Resetting) resetStore(ctx context.Context, s *store.Store) ([]Reset, error) {
	var resets []Reset
	for _, head := range s.Heads() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !r.isAhead(head.Horizon) && !r.isAhead(head.Time) {
			continue
		}
		reset, err := r.resetWorld(s, head)
		if err != nil {
			return nil, fmt.Errorf("world %s: %w", head.World, err)
		}
		resets = append(resets, reset)
	}
	if !r.Apply {
		return resets, nil
	}
	return resets, errors.Join(r.resetConfirmed(s, store.ForRetention), r.resetConfirmed(s, store.ForRealTime))
}

// resetConfirmed keeps the next start from going on from a time that is still to come.
func (r Resetting) resetConfirmed(s *store.Store, use store.Confirmation) error {
	resumesAt, err := s.ConfirmedTime(use)
	if err != nil {
		return err
	}
	if resumesAt.IsZero() {
		resumesAt, _ = s.LatestTime()
	}
	if !resumesAt.After(r.Now) {
		return nil
	}
	return s.SetConfirmedTime(use, r.Now)
}

func (r Resetting) resetWorld(s *store.Store, head *stored.Head) (Reset, error) {
	reset := Reset{
		World:    head.World,
		Unbarred: r.isAhead(head.Horizon),
		Latest:   time.UnixMicro(head.Time).UTC(),
		Applied:  r.Apply,
	}
	// A folder is restored in order to be reset, and that mark alone is no history to spare.
	isOnlyMarked := head.Seq == head.Base+1 && lineage.At(head, head.Seq) != nil
	hasHistory := head.Seq > head.Base && !isOnlyMarked
	rebase := r.isAhead(head.Time) && (r.Fold || !hasHistory)
	reset.StillAhead = r.isAhead(head.Time) && !rebase
	if rebase && hasHistory {
		reset.Folded = head.Seq - head.Base
	}
	if !r.Apply || !rebase && !reset.Unbarred {
		return reset, nil
	}

	now := r.Now.UnixMicro()
	run := s.NewRun(head.World)
	run.Head().Horizon = now
	if rebase {
		base, err := baseAsOf(s, head, now)
		if err != nil {
			return reset, err
		}
		if err := run.SetBase(base); err != nil {
			return reset, err
		}
		run.Head().Time = now
	}
	return reset, s.Commit([]*store.Run{run})
}

// baseAsOf returns a base that replaces a world's whole log, and says that its last event was at a time.
func baseAsOf(s *store.Store, head *stored.Head, micros int64) (*stored.Base, error) {
	base, err := history.New(s, slog.New(slog.DiscardHandler)).MakeBase(head.World, head.Seq, nil)
	if err != nil {
		return nil, err
	}
	base.Time = micros
	for _, state := range base.States {
		snapshot := new(stored.Snapshot)
		if err := proto.Unmarshal(state.Head, snapshot); err != nil {
			return nil, err
		}
		snapshot.Time = min(snapshot.Time, micros)
		state.Head, err = snapshot.MarshalVT()
		if err != nil {
			return nil, err
		}
	}
	return base, nil
}
