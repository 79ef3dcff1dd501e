package verbs

import (
	"context"
	"time"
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

// Reclaim frees the space of trimmed and deleted history, until ctx ends.
func (s *Service) Reclaim(ctx context.Context) {
	ticker := time.NewTicker(reclaimEvery)
	defer ticker.Stop()
	var freed uint64
	for ctx.Err() == nil {
		var bases uint64
		for _, head := range s.store.Heads() {
			bases += head.Base
		}
		s.fetched.Forget(time.Now().Add(-reclaimEvery))
		if bases != freed {
			s.fetched.Forget(time.Now())
			s.history.Forget(time.Now())
			done, err := s.store.Reclaim(ctx)
			if done {
				freed, err = bases, s.index.ForgetTrimmed()
				wake(s.sweepAsked)
			}
			if err != nil && ctx.Err() == nil {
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
