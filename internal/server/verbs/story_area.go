package verbs

import "github.com/coppice/coppice/events"

// ofArea tells what play did to a reset area itself, and not what the area has reset.
func (s *storyteller) ofArea(name string) error {
	area, err := s.World.FindArea(s.Level, name)
	if err != nil {
		return err
	}
	if err := s.Area(name); err != nil {
		return err
	}
	switch {
	case area.Placed != nil:
		s.Standing = events.Standing_added
	case area.Removed:
		s.Standing = events.Standing_removed
	case area.Described == nil && len(s.Events) == 0:
		return events.Errorf(events.NotFound, "%s has no area %.80q, and never had", s.Level, name)
	case area.Described == nil:
		s.Standing = events.Standing_gone
	case area.Enabled != nil || area.Mark != 0:
		s.Standing = events.Standing_changed
	default:
		s.Standing = events.Standing_as_designed
	}
	var expiry string
	if area.Placed.GetExpiresAfter() > 0 {
		expiry, err = s.expiry(area.Placed.ExpiresAt, area.Placed.Actor)
	}
	s.sumUp(expiry, nil)
	return err
}
