package demo

import (
	"context"
	"fmt"
	"maps"
	"math"
	"time"

	"github.com/coppice/coppice/events"
)

const bedtime = 22 * hour

// sleep lets game time pass, and tells what came back and what didn't.
func (s *story) sleep(ctx context.Context) error {
	for _, rest := range []struct {
		heading, slot string
		length        float64
	}{{"Morning", "morning", bushesRegrow}, {"Day four", "day-four", treesRegrow}} {
		s.days.pass(24 * time.Hour)
		if err := s.setClock(ctx, bedtime+rest.length); err != nil {
			return err
		}
		heard, err := s.save(ctx, rest.slot)
		if err != nil {
			return err
		}
		regrown := tally{}
		for _, event := range heard {
			for _, instance := range event.GetInstancesRegrown().GetInstances() {
				regrown[instance.Component]++
			}
		}
		s.say(rest.heading, "After %g hours, the service has brought back %v.", rest.length/hour, regrown)
	}
	return s.survey(ctx)
}

// setClock gives the game's time and asks for what is due. Removals count from the first reading after them.
func (s *story) setClock(ctx context.Context, gameTime float64) error {
	checked := &events.RegrowthChecked{GameTime: &gameTime}
	_, err := s.games[0].client.Write(ctx, &events.Event{Body: &events.Event_RegrowthChecked{RegrowthChecked: checked}})
	return err
}

// survey has the last shard load the forest afresh, and compares it with those that only watched.
func (s *story) survey(ctx context.Context) error {
	fresh := s.games[len(s.games)-1]
	if err := fresh.load(ctx, forestLevel, s.forest); err != nil {
		return err
	}
	held, outside, planted := tally{}, tally{}, tally{}
	for _, component := range fresh.position.Levels[0].Components {
		planted[component.Component] += len(component.Added)
		for _, removed := range component.Removed {
			if max(math.Abs(removed.At[0]-camp.x), math.Abs(removed.At[1]-camp.y)) <= baseReach {
				held[component.Component]++
			} else {
				outside[component.Component]++
			}
		}
	}
	for _, g := range s.games {
		if !maps.Equal(g.census(), fresh.census()) {
			return fmt.Errorf("%s's shard shows %v, but a fresh load gives %v", g.player, g.census(), fresh.census())
		}
	}
	s.say("Held", "The base has kept out %v, and its %v stand.", held, planted)
	s.say("", "Still missing outside it: %v. A fresh load agrees with the shards that watched.", outside)
	return nil
}
