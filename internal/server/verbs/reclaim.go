package verbs

import (
	"context"
	"errors"
	"time"

	"github.com/coppice/coppice/internal/storage/store"
)

// reclaimEvery catches what a backup held up, and what another node of a cluster trimmed.
const reclaimEvery = time.Minute

// wake leaves a token for a loop, unless there is one.
func wake(loop chan<- struct{}) {
	select {
	case loop <- struct{}{}:
	default:
	}
}

// Reclaim frees the space of trimmed, deleted and replaced history, until ctx ends.
func (s *Service) Reclaim(ctx context.Context) {
	ticker := time.NewTicker(reclaimEvery)
	defer ticker.Stop()
	// These sums change whenever there is more to free.
	type sums struct{ bases, firstBlocks uint64 }
	var freed sums
	for ctx.Err() == nil {
		var now sums
		for _, head := range s.store.Heads() {
			now.bases += head.Base
			now.firstBlocks += head.FirstBlock
		}
		s.fetched.Forget(time.Now().Add(-reclaimEvery))
		if now != freed {
			s.fetched.Forget(time.Now())
			s.history.Forget(time.Now())
			done, err := s.store.Reclaim(ctx)
			if done {
				freed = now
				err = s.index.ForgetTrimmed()
				wake(s.sweepAsked)
			}
			if err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrReplaced) {
				s.log.Warn("cannot free the space of trimmed history; it is tried again later", "cause", err)
			}
		}
		select {
		case <-s.trimmed:
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}
