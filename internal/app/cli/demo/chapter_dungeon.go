package demo

import (
	"context"

	"github.com/coppice/coppice/events"
)

// crypt resets on every visit, but for the tomb at its far end.
func crypt() *events.Design {
	return &events.Design{
		Actors: []*events.Actor{
			{Name: "Skeleton", Class: "BP_Skeleton", At: along(10)},
			{Name: "Ghoul", Class: "BP_Ghoul", At: along(25)},
			{Name: "Lich", Class: "BP_Lich", At: along(50)},
		},
		Areas: []*events.Area{
			{Name: "Halls", Resets: events.Resets_on_revisit, Shapes: around(along(30), 30*metre)},
			{Name: "Tomb", Resets: events.Resets_never, Priority: 1, Shapes: around(along(50), 5*metre)},
		},
	}
}

// dungeon has the hero clear the crypt, leave it and come back.
func (s *story) dungeon(ctx context.Context) error {
	design := crypt()
	if _, err := s.hero.client.PushDesign(ctx, cryptLevel, design); err != nil {
		return err
	}
	first, err := s.hero.castOf(ctx, cryptLevel, design)
	if err != nil {
		return err
	}
	level := s.hero.client.Level(cryptLevel)
	var fight []*events.Event
	for _, monster := range first.standing {
		fight = append(fight, level.Destroyed(monster))
	}
	if _, err := s.hero.play(ctx, cryptLevel, append(fight, leave())...); err != nil {
		return err
	}
	second, err := s.hero.castOf(ctx, cryptLevel, design)
	if err != nil {
		return err
	}
	s.say("Dungeon", "In another world, a hero slays %s, and leaves.", named(first.standing))
	s.say("", "Back on the next visit: %s. Still dead: %s.", named(second.standing), named(second.destroyed))
	_, err = s.hero.play(ctx, cryptLevel, leave())
	return err
}
