package demo

import (
	"context"

	"github.com/coppice/coppice/events"
)

// house has the hero build on a plot that never resets, and begin New Game Plus.
func (s *story) house(ctx context.Context) error {
	spawn := func(actor string, metres float64) *events.Event {
		return &events.Event{Body: &events.Event_ActorSpawned{ActorSpawned: &events.ActorSpawned{Actor: actor, Class: "BP_" + actor, At: along(metres)}}}
	}
	plot := &events.Area{Name: "Plot", Actor: "House", Resets: events.Resets_never, Shapes: around(along(60), 8*metre)}
	_, err := s.hero.play(ctx, villageLevel,
		s.hero.client.Level(villageLevel).Destroyed("Gate"),
		spawn("House", 60), &events.Event{Body: &events.Event_AreaPlaced{AreaPlaced: plot}}, spawn("Bed", 62), spawn("Tent", 90))
	if err != nil {
		return err
	}
	before, err := s.hero.castOf(ctx, villageLevel, village())
	if err != nil {
		return err
	}
	if _, err := s.hero.client.Write(ctx, &events.Event{Body: &events.Event_CycleStarted{CycleStarted: new(events.CycleStarted)}}); err != nil {
		return err
	}
	after, err := s.hero.castOf(ctx, villageLevel, village())
	if err != nil {
		return err
	}
	s.say("House", "The hero breaks %s, puts up %s, and claims the house's plot.", named(before.destroyed), named(before.standing))
	s.say("", "New Game Plus opens with %s.", named(after.standing))
	return nil
}
