package repair

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/codec"
)

// marksAtOnce is how many worlds' marks share a transaction.
const marksAtOnce = 1000

// markWorlds ends the log of each world of a verified store with a world_restored. A deleted world gets one too,
// since the lost history may have created it again.
func markWorlds(ctx context.Context, s *store.Store) error {
	now := time.Now()
	if err := keepConfirmedTime(s, now); err != nil {
		return err
	}
	past := history.New(s, slog.New(slog.DiscardHandler))
	for heads := range slices.Chunk(s.Heads(), marksAtOnce) {
		var runs []*store.Run
		for _, head := range heads {
			if err := ctx.Err(); err != nil {
				return err
			}
			rebuilt, err := past.Rebuild(head.World, head.Seq)
			if err != nil {
				return fmt.Errorf("world %s: %w", head.World, err)
			}
			run := s.NewRun(head.World)
			if _, err := history.MarkRestore(run, rebuilt.World, now.UnixMicro(), nil); err != nil {
				return err
			}
			runs = append(runs, run)
		}
		if err := s.Commit(runs); err != nil {
			return err
		}
	}
	return nil
}

// keepConfirmedTime has retention and real_time go on from the end of what is restored. They would otherwise take the
// marks' time for proof, and an old backup would be trimmed at its first start.
func keepConfirmedTime(s *store.Store, now time.Time) error {
	latest, _ := s.LatestTime()
	if latest.IsZero() {
		return nil
	}
	confirmed, err := s.TimeConfirmedByLog()
	if err != nil {
		return err
	}
	if err := s.SetConfirmedTime(store.ForRetention, confirmed); err != nil {
		return err
	}
	if latest.After(now) {
		return nil
	}
	return s.SetConfirmedTime(store.ForRealTime, latest)
}

// note puts the restore in the audit list. Of a cluster's partitions, it goes to the one that has the other actions
// on the whole service.
func (r Restoring) note(s *store.Store) error {
	if r.Wants != nil && !r.Wants("") {
		return nil
	}
	detail, err := codec.JSON.Marshal(r.Described())
	if err != nil {
		return err
	}
	return noteRestore(s, &events.Action{Operator: r.Operator, Reason: r.Reason, Detail: string(detail)})
}

// noteRestore completes an action, and stores it. It has no user, since no service was there to verify one.
func noteRestore(s *store.Store, action *events.Action) error {
	action.Type = "restore"
	action.Time = timestamppb.New(time.Now().Truncate(time.Microsecond))
	run := s.NewRun("")
	if err := run.Note(action); err != nil {
		return err
	}
	return s.Commit([]*store.Run{run})
}
