package verbs

import (
	"context"
	"sync"
	"time"

	"github.com/coppice/coppice/internal/base/clock"
)

// ringEvery is how late an alarm may ring.
const ringEvery = 200 * time.Millisecond

// serviceTime is what the worlds' real_time goes by (X2). What that clock brings about is not undone when the
// machine's is set right, so it is a [clock.Confirmed].
//
// It is kept apart from its stored origin, which stands still after a start until a shard writes. Here no shard may come.
type serviceTime struct {
	origin *confirmedTime

	mu        sync.Mutex
	confirmed clock.Confirmed
}

func newServiceTime(origin *confirmedTime) *serviceTime {
	return &serviceTime{origin: origin, confirmed: origin.reached()}
}

// now returns the time in Unix microseconds, which never runs back. It is 0 while there is no world.
func (t *serviceTime) now() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.confirmed.Time.IsZero() {
		t.confirmed = t.origin.reached()
	}
	if t.confirmed.Time.IsZero() {
		return 0
	}
	source := t.origin.clock
	_, running := source.Source()
	t.confirmed.Advance(source.Latest(), running)
	return t.confirmed.Time.UnixMicro()
}

// WitnessServiceTime takes in the time that some node of the cluster gave to a write. That node has seen it pass,
// so this one needn't make up for having been stopped.
func (s *Service) WitnessServiceTime(micros int64) {
	t := s.serviceTime
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.confirmed.Time.IsZero() && micros > t.confirmed.Time.UnixMicro() {
		t.confirmed.Time = time.UnixMicro(micros)
	}
}

// RingAlarms has the worlds whose alarms are due count as owed.
func (s *Service) RingAlarms() { s.store.Ring(s.serviceTime.now()) }

// keepRinging rings alarms until ctx ends. It also keeps the service's time up, whose every step must be small.
func (s *Service) keepRinging(ctx context.Context) {
	ticker := time.NewTicker(ringEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		s.RingAlarms()
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}
