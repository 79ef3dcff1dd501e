package demo

import (
	"context"
	"fmt"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
)

const bridgeTrigger = "Bridge"

func village() *events.Design {
	return &events.Design{
		Actors: []*events.Actor{{Name: "Gate", Class: "BP_Gate", At: along(20)}},
		Triggers: []*events.Trigger{
			{Name: bridgeTrigger, Preset: events.TriggerPreset_checkpoint_volume, Location: "Old Bridge", Shapes: around(along(0), 4*metre)},
		},
	}
}

// bridge has the hero cross a checkpoint twice.
func (s *story) bridge(ctx context.Context) error {
	if _, err := s.hero.client.PushDesign(ctx, villageLevel, village()); err != nil {
		return err
	}
	if _, err := s.hero.client.Load(ctx, villageLevel); err != nil {
		return err
	}
	touch := &events.TriggerTouched{Trigger: bridgeTrigger, Pawn: "Hero"}
	var outcomes [2]string
	for i := range outcomes {
		receipt, err := s.hero.play(ctx, villageLevel,
			&events.Event{Body: &events.Event_TriggerEntered{TriggerEntered: touch}},
			&events.Event{Body: &events.Event_TriggerLeft{TriggerLeft: touch}})
		if err != nil {
			return err
		}
		if result := receipt.Triggers[0]; result.GetFired() {
			outcomes[i] = "fires"
		} else {
			outcomes[i] = "gets " + result.Why.String()
		}
	}
	list, err := (&client.Client{Conn: s.conn}).Slots(ctx, s.world+questSuffix)
	if err != nil {
		return err
	}
	var saves []string
	for _, slot := range list.Slots {
		saves = append(saves, fmt.Sprintf("a %s at %s", slot.Kind, slot.Location))
	}
	s.say("Bridge", "The first crossing %s, and the second %s. Saved: %s.", outcomes[0], outcomes[1], listed(saves))
	return nil
}
