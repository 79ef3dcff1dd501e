package verbs

import (
	"fmt"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/records"
)

// ofArea tells what play did to a reset area itself, and not what the area has reset.
func (s *storyteller) ofArea(thing grid.Thing) error {
	area, err := s.World.FindArea(thing.Level, thing.Name)
	if err == nil {
		err = s.Tool(thing, area.Described.GetActor(), area.Seq, s.account)
	}
	if err != nil {
		return err
	}
	switch {
	case area.Placed != nil:
		s.Standing = events.Standing_added
	case area.Removed:
		s.Standing = events.Standing_removed
	case area.Described == nil:
		err = s.isGone(thing, area.Seq)
	case area.Enabled != nil || area.Mark != 0:
		s.Standing = events.Standing_changed
	default:
		s.Standing = events.Standing_as_designed
	}
	var expiry string
	if area.Placed.GetExpiresAfter() > 0 {
		expiry, err = s.expiry(area.Placed.ExpiresAt, area.Placed.Actor)
	}
	if err != nil {
		return err
	}
	return s.sumUp(records.Address{Thing: thing}, area.Seq, expiry, nil)
}

// ofTrigger tells what play did to a trigger, and when it fired, but not of each pawn that passed.
func (s *storyteller) ofTrigger(thing grid.Thing) error {
	trigger, err := s.World.FindTrigger(thing.Level, thing.Name)
	record := trigger.Record
	if err == nil {
		err = s.Tool(thing, trigger.Given.GetActor(), record.Seq, s.account)
	}
	if err != nil {
		return err
	}
	switch {
	case record.Placed != nil:
		s.Standing = events.Standing_added
	case record.Removed:
		s.Standing = events.Standing_removed
	case trigger.Given == nil:
		err = s.isGone(thing, record.Seq)
	case record.Enabled != nil || record.Fired:
		s.Standing = events.Standing_changed
	default:
		s.Standing = events.Standing_as_designed
	}
	if err != nil {
		return err
	}
	return s.sumUp(records.Address{Thing: thing}, record.Seq, "", nil)
}

// isGone gives its standing to an area or a trigger that is neither designed nor placed.
func (s *storyteller) isGone(thing grid.Thing, written uint64) error {
	switch {
	case written != 0:
		s.Standing = events.Standing_unmatched
	case len(s.account.Events()) > 0:
		s.Standing = events.Standing_gone
	default:
		return s.neverHad(fmt.Sprintf("%s has no %s %.80q", thing.Level, thing.Of, thing.Name))
	}
	return nil
}
