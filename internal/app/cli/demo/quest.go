package demo

import (
	"context"
	"slices"
	"strings"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

// The quest has a world of its own, since a new cycle would undo the forest's history.
const (
	questSuffix  = "-quest"
	cryptLevel   = "Crypt"
	villageLevel = "Village"
)

// beginQuest starts the shard of a single-player game.
func (s *story) beginQuest(ctx context.Context) error {
	client, err := shard.Open(ctx, shard.Options{Conn: s.conn, World: s.world + questSuffix, Shard: "home"})
	if err != nil {
		return err
	}
	s.hero = &game{player: "di", client: client}
	return client.Start(ctx, nil)
}

// play sends events of the shard's player in one level.
func (g *game) play(ctx context.Context, level string, list ...*events.Event) (*events.Receipt, error) {
	for _, event := range list {
		g.signed(event).Level = level
	}
	return g.client.Write(ctx, list...)
}

// cast is who is in a level, by name.
type cast struct{ standing, destroyed []string }

// castOf loads a level and sorts out its actors, as an engine would.
func (g *game) castOf(ctx context.Context, level string, design *events.Design) (cast, error) {
	state, err := g.client.Load(ctx, level)
	if err != nil {
		return cast{}, err
	}
	var c cast
	for _, actor := range state.Levels[0].Actors {
		if actor.Destroyed {
			c.destroyed = append(c.destroyed, actor.Actor)
		} else if actor.Spawned {
			c.standing = append(c.standing, actor.Actor)
		}
	}
	for _, actor := range design.Actors {
		if !slices.Contains(c.destroyed, actor.Name) {
			c.standing = append(c.standing, actor.Name)
		}
	}
	return c, nil
}

// named gives, for example, "the house and the bed".
func named(actors []string) string {
	phrases := make([]string, len(actors))
	for i, actor := range actors {
		phrases[i] = "the " + strings.ToLower(actor)
	}
	return listed(phrases)
}

// along returns a place on the quest's one road.
func along(metres float64) []float64 { return []float64{metres * metre, 0, 0} }

func around(center []float64, radius float64) []*events.Shape {
	return []*events.Shape{{Kind: &events.Shape_Sphere{Sphere: &events.Sphere{Center: center, Radius: radius}}}}
}

func leave() *events.Event {
	return &events.Event{Body: &events.Event_LevelLeft{LevelLeft: new(events.LevelLeft)}}
}
