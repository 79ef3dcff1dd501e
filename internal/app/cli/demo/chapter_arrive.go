package demo

import (
	"context"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

// Game time, in seconds.
const (
	hour = 60 * 60
	day  = 24 * hour

	bushesRegrow = 8 * hour
	treesRegrow  = 3 * day
)

// arrive starts the shards, gives the world its rules and its forest, and lets each shard load it.
func (s *story) arrive(ctx context.Context) error {
	for _, server := range []struct{ name, player string }{{"eu-1", "ada"}, {"eu-2", "bo"}, {"us-1", "cy"}} {
		client, err := shard.Open(ctx, shard.Options{Conn: s.conn, World: s.world, Shard: server.name, Settle: true})
		if err != nil {
			return err
		}
		s.games = append(s.games, &game{player: server.player, client: client})
	}
	first := s.games[0]
	rules := &events.Rules{ResetClock: events.Clock_game_time, Instances: &events.InstanceSettings{
		RegrowAfter:        treesRegrow,
		RegrowAfterPerMesh: map[string]float64{bushes.mesh: bushesRegrow, rocks.mesh: 0},
	}}
	if _, err := first.client.Write(ctx, &events.Event{Body: &events.Event_RulesSet{RulesSet: rules}}); err != nil {
		return err
	}
	s.forest = growForest(s.random)
	if _, err := first.client.PushDesign(ctx, forestLevel, s.forest); err != nil {
		return err
	}
	for _, g := range s.games {
		if err := g.load(ctx, forestLevel, s.forest); err != nil {
			return err
		}
	}
	s.say("Forest", "%d shards load %v.", len(s.games), first.census())
	s.say("", "Bushes regrow after %d hours, trees after %d days, rocks never.", bushesRegrow/hour, treesRegrow/day)
	return nil
}
