package demo

import (
	"context"
	"math"
	"slices"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

// game is a simulated game server with one player.
type game struct {
	player string
	client *shard.Client
	level  *shard.Level
	stands []*stand
	// position is the loaded state, with its seq moved on by what was heard since.
	position *events.State
}

// stand is an engine's instanced-mesh component, which swaps its last instance into a gap.
type stand struct {
	name      string
	instances []shard.Instance
	tracker   *shard.Tracker
}

func (s *stand) Add(instance shard.Instance)            { s.instances = append(s.instances, instance) }
func (s *stand) Set(index int, instance shard.Instance) { s.instances[index] = instance }

func (s *stand) Remove(index int) {
	last := len(s.instances) - 1
	s.instances[index] = s.instances[last]
	s.instances = s.instances[:last]
}

// load builds a level from its design, and then applies what the world has saved of it.
func (g *game) load(ctx context.Context, level string, design *events.Design) (err error) {
	g.level, g.stands = g.client.Level(level), nil
	for _, actor := range design.Actors {
		for _, component := range actor.Components {
			s := &stand{name: component.Name}
			for _, instance := range component.Instances {
				s.Add(shard.Instance{At: instance.At, Rotation: instance.Rotation, Scale: instance.Scale})
			}
			s.tracker = g.level.Track(shard.Component{Actor: actor.Name, Name: component.Name, Design: component.Instances, List: s})
			g.stands = append(g.stands, s)
		}
	}
	if g.position, err = g.client.Load(ctx, level); err != nil {
		return err
	}
	g.level.Restore(g.position)
	return nil
}

// catchUp applies and returns the events through seq, which must be one of the level's or the whole world's.
func (g *game) catchUp(ctx context.Context, seq uint64) (heard []*events.Event, err error) {
	for event, err := range g.client.Watch(ctx, g.position) {
		if err != nil {
			return nil, err
		}
		g.level.Apply(event)
		heard = append(heard, event)
		if g.position.Seq = event.Seq; event.Seq >= seq {
			break
		}
	}
	return heard, nil
}

func (g *game) stand(name string) *stand {
	return g.stands[slices.IndexFunc(g.stands, func(s *stand) bool { return s.name == name })]
}

// clear removes all that stands within radius of a spot, and returns the events for it.
func (g *game) clear(around spot, radius float64) []*events.Event {
	var removals []*events.Event
	for _, s := range g.stands {
		for index, instance := range slices.Backward(s.instances) {
			if math.Hypot(instance.At[0]-around.x, instance.At[1]-around.y) <= radius {
				s.Remove(index)
				removals = append(removals, g.signed(s.tracker.Removed(index)))
			}
		}
	}
	return removals
}

func (g *game) signed(event *events.Event) *events.Event {
	event.Player = g.player
	return event
}

// census counts what stands in the shard's own lists.
func (g *game) census() tally {
	standing := tally{}
	for _, s := range g.stands {
		standing[s.name] = len(s.instances)
	}
	return standing
}
