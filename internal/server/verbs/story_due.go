package verbs

import (
	"fmt"

	"github.com/coppice/coppice/areas"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
)

// readClock notes the reset clock's reading. That of real_time is the present one, which the log may lack.
func (s *storyteller) readClock() {
	clock := s.World.Rules.ResetClock()
	now, read := s.World.Clocks.Read(clock)
	if clock == events.Clock_real_time {
		now = s.World.RealTimeAt(s.serviceTime.now())
	}
	if read {
		s.Now = &now
	}
}

// regrowth says why a removed instance hasn't come back (G1 to G8).
func (s *storyteller) regrowth(record world.Record, after float64, whole bool, subject areas.Subject) string {
	s.readClock()
	s.findHolder(subject)
	switch {
	case whole:
		return "Its component is a whole list, which never regrows."
	case after == 0:
		return "Its mesh never regrows: regrow_after is 0."
	case !record.Timed:
		return "Its time has not begun: that takes a game_time reading, and then a save, a leave or regrowth_checked."
	default:
		return s.returnsAt(record.RemovedAt + after)
	}
}

// restoration says why a changed instance isn't as designed again yet (X5).
func (s *storyteller) restoration(record world.Record, after float64, whole bool, subject areas.Subject) string {
	s.readClock()
	s.findHolder(subject)
	if whole {
		return "Its component is a whole list, which is never restored."
	}
	return s.returnsAt(record.ChangedAt() + after)
}

func (s *storyteller) findHolder(subject areas.Subject) {
	if holder, ok := s.cover.Holder(subject); ok {
		s.HeldBy = holder.Described.Name
	}
}

func (s *storyteller) returnsAt(reading float64) string {
	clock := s.World.Rules.ResetClock()
	s.DueAt = &reading
	verb := "is"
	if reading < s.GetNow() {
		verb = "was"
	}
	due := fmt.Sprintf("It %s due %s, at %s %s, and the clock reads %s.",
		verb, describeDue(reading, s.GetNow()), clock, describeReading(reading), describeReading(s.GetNow()))
	switch {
	case s.HeldBy != "":
		return due + fmt.Sprintf(" The area %q holds it for as long as that lasts.", s.HeldBy)
	case s.GetNow() < reading:
		return due
	case clock == events.Clock_real_time:
		return due + " It returns as soon as a compactor gets to it."
	case s.World.IsAway(s.Level):
		return due + " Its level is away, so it returns when a shard next enters."
	default:
		return due + " It returns with the next regrowth_checked or, on play_time, clock_advanced."
	}
}

// expiry says when a thing with a lifetime goes (X6, X7). actor is the thing itself, or its carrier.
func (s *storyteller) expiry(expiresAt *float64, actor string) (string, error) {
	s.readClock()
	if expiresAt == nil {
		return "Its time has not begun: that takes a game_time reading, and then a renewal.", nil
	}
	s.DueAt = expiresAt
	due := fmt.Sprintf("It expires %s, at %s %s, unless it is renewed, and the clock reads %s.",
		describeDue(max(*expiresAt, s.GetNow()), s.GetNow()), s.World.Rules.ResetClock(),
		describeReading(*expiresAt), describeReading(s.GetNow()))
	held, err := s.World.HandsIn(s.Level).Hold(actor)
	if held {
		due += " It stays for as long as a player holds it."
	}
	return due, err
}
