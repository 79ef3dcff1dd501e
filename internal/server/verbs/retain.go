package verbs

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/wire/stored"
)

// retentionUser stands in the audit list for the service itself. No login has a colon.
const retentionUser = "ingest:retain"

// Retain trims every world to an age, until ctx ends. Ages are counted back from the confirmed time, so that a clock
// that has jumped makes nothing old.
func (k *Keeper) Retain(ctx context.Context, age time.Duration) {
	ticker := time.NewTicker(max(min(age/10, time.Hour), time.Second))
	defer ticker.Stop()
	for ctx.Err() == nil {
		now := k.confirmed.now()
		if !now.IsZero() {
			k.trimAll(ctx, now, age)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// trimAll makes one pass.
func (s *Service) trimAll(ctx context.Context, now time.Time, age time.Duration) {
	for _, head := range s.store.Heads() {
		if head.Deleted || ctx.Err() != nil {
			continue
		}
		err := s.trimIfOverdue(ctx, head, now, age)
		_, overtaken := errors.AsType[*events.Error](err)
		if err != nil && !overtaken {
			s.log.Warn("cannot trim; it is tried again later", "world", head.World, "cause", err)
		}
	}
	s.log.Debug("retention has looked at every world", "confirmed", clock.Format(now))
}

// trimIfOverdue trims one world. A trim writes its whole state, so it waits until a tenth more than the age has gathered.
func (s *Service) trimIfOverdue(ctx context.Context, head *stored.Head, now time.Time, age time.Duration) error {
	overdueCut, err := s.sparingCut(head, now.Add(-age-age/10), age)
	if err != nil {
		return err
	}
	overdue, err := s.store.SeqAt(head.World, overdueCut.UnixMicro())
	if err != nil || overdue <= head.Base {
		return err
	}
	cut, err := s.sparingCut(head, now.Add(-age), age)
	if err != nil {
		return err
	}
	trimmer := &call{Service: s, ctx: ctx, world: head.World, user: retentionUser}
	trim, err := trimmer.trim(&events.TrimRequest{Before: timestamppb.New(cut), Apply: true})
	if err == nil && trim.Applied {
		s.log.Info("retention has trimmed a world",
			"world", head.World, "events", trim.Events, "base", trim.Base, "before", clock.Format(cut))
	}
	return err
}

// sparingCut moves a cut back to before the first batch that only seems older than it: one that was logged under a
// clock that was behind, as its id shows.
func (s *Service) sparingCut(head *stored.Head, cut time.Time, age time.Duration) (time.Time, error) {
	through, err := s.store.SeqAt(head.World, cut.UnixMicro())
	if err != nil || through <= head.Base {
		return cut, err
	}
	// An id from far in the future is itself wrong, and must not hold a world's history until then.
	wall, _ := s.clock.Source()
	latestCredible := wall.Add(max(age, clock.Tolerance))
	for record, err := range s.store.Records(head.World, head.Base+1, through) {
		if err != nil {
			return cut, err
		}
		logged := time.UnixMicro(record.Time)
		sent := sentAt(record)
		isBackdated := sent.Sub(logged) > clock.Tolerance && sent.Before(latestCredible)
		if isBackdated && sent.After(cut) {
			return logged.Add(-time.Microsecond), nil
		}
	}
	return cut, nil
}
