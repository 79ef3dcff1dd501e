package verbs

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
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

// trimAll makes one pass. Each trim writes a world's whole state, so it waits until a tenth more than the age has
// gathered.
func (s *Service) trimAll(ctx context.Context, now time.Time, age time.Duration) {
	request := &events.TrimRequest{Before: timestamppb.New(now.Add(-age)), Apply: true}
	for _, head := range s.store.Heads() {
		overdue, err := s.store.SeqAt(head.World, now.Add(-age-age/10).UnixMicro())
		if err == nil && overdue > head.Base && !head.Deleted && ctx.Err() == nil {
			_, err = (&call{Service: s, ctx: ctx, world: head.World, user: retentionUser}).trim(request)
		}
		_, overtaken := errors.AsType[*events.Error](err)
		if err != nil && !overtaken {
			s.log.Warn("cannot trim; it is tried again later", "world", head.World, "cause", err)
		}
	}
}
