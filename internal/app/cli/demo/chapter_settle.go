package demo

import (
	"context"
	"time"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

const (
	// baseReach is half the side of the square base around the camp.
	baseReach   = 18 * metre
	eveningSlot = "evening"
)

// settle has one player claim the camp as a base, and another plant an orchard in it.
func (s *story) settle(ctx context.Context) error {
	builder, planter := s.games[0], s.games[1]
	base := &events.Area{Name: "Base", Resets: events.Resets_never, Shapes: []*events.Shape{{Kind: &events.Shape_Box{Box: &events.Box{
		Center: []float64{camp.x, camp.y, 0}, Extent: []float64{baseReach, baseReach, 50 * metre},
	}}}}}
	if _, err := builder.client.Write(ctx, builder.signed(&events.Event{Level: forestLevel, Body: &events.Event_AreaPlaced{AreaPlaced: base}})); err != nil {
		return err
	}

	orchard := planter.stand(birches.component)
	for row := range 4 {
		for column := range 6 {
			sapling := shard.Instance{
				At:    []float64{camp.x + float64(column-3)*4*metre, camp.y + float64(row+1)*4*metre, 0},
				Scale: []float32{0.3, 0.3, 0.3},
			}
			orchard.Add(sapling)
			if _, err := planter.client.Write(ctx, planter.signed(orchard.tracker.Added(sapling))); err != nil {
				return err
			}
			s.days.pass(150 * time.Second)
		}
	}

	if err := s.setClock(ctx, bedtime); err != nil {
		return err
	}
	heard, err := s.save(ctx, eveningSlot)
	if err != nil {
		return err
	}
	planted := tally{}
	for _, event := range heard {
		if added := event.GetInstanceAdded(); added != nil {
			planted[added.Component]++
		}
	}
	s.say("Base", "They claim %d by %[1]d m as an area that never resets, plant %v, and save.", 2*baseReach/metre, planted)
	return nil
}
