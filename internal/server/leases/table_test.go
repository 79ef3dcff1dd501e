package leases

import (
	"fmt"
	"testing"
	"time"
)

const length = 10 * time.Second

// service is a table with one lease, well after its start.
type service struct {
	Table
	now time.Duration
}

func newService() *service {
	s := new(service)
	s.run(time.Minute)
	s.Watch("w", 1, 1, []Lease{{Shard: "a", Session: 1, Began: 1, Length: length}})
	return s
}

func (s *service) run(d time.Duration) {
	for range d / Tick {
		s.now += Tick
		s.Advance(s.now)
	}
}

func TestHowLongASilentShardHasLeft(t *testing.T) {
	const passed = 8 * time.Second
	for name, c := range map[string]struct {
		happens func(*service)
		left    time.Duration
	}{
		"nothing":          {func(*service) {}, length - passed},
		"a request":        {func(s *service) { s.Hear("w", "a", nil, time.Time{}) }, length},
		"its own session":  {func(s *service) { s.Hear("w", "a", new(uint64(1)), time.Time{}) }, length},
		"an older session": {func(s *service) { s.Hear("w", "a", new(uint64(0)), time.Time{}) }, length - passed},
		"another shard":    {func(s *service) { s.Hear("w", "b", nil, time.Time{}) }, length - passed},
		"an overload":      {func(s *service) { s.Excuse("w") }, length},
		"an outage":        {func(s *service) { s.Interrupt() }, length + reconnectGrace},
		"a suspension":     {func(s *service) { s.now += time.Hour }, length + reconnectGrace},
		"a hiccup":         {func(s *service) { s.now += time.Second }, length - passed},
		"another's lease": {func(s *service) {
			s.Watch("w", 1, 2, []Lease{{"a", 1, 1, length, false}, {"b", 2, 2, time.Hour, false}})
		}, length - passed},
		"a slow commit": {func(s *service) {
			release := s.Hold("w", "a", nil)
			s.run(time.Minute)
			if len(s.Expired("w")) == 0 {
				release()
			}
		}, length},
		"a new lease": {func(s *service) { s.Watch("w", 1, 2, []Lease{{"a", 1, 2, length, false}}) }, length},
	} {
		s := newService()
		s.run(passed)
		c.happens(s)
		s.run(c.left)
		if len(s.Expired("w")) != 0 {
			t.Errorf("after %s, the lease ran out early", name)
		}
		s.run(slack + Tick)
		if len(s.Expired("w")) != 1 {
			t.Errorf("after %s, the lease did not run out", name)
		}
	}
}

func TestWhoWasHeardTakesBoundedMemory(t *testing.T) {
	var r recent
	now := time.Unix(1, 0)
	for i := range 200_000 {
		r.note(name{"w", fmt.Sprint(i)}, now)
		r.note(name{"w", "regular"}, now)
	}
	if kept := len(r.young) + len(r.old); kept > 2*generationBytes/nameOverhead || r.at(name{"w", "regular"}) != now {
		t.Fatalf("%d names are kept", kept)
	}
}
