package view

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
)

func (p *page) actors(level *world.Level) error {
	if !p.w.Rules.SavesActors() {
		return nil
	}
	for name := range entries(p, level.Actors) {
		actor, err := p.w.FindActor(p.name, string(name))
		if err != nil {
			return err
		}
		state := actor.State()
		if actor.Design == nil {
			state = proto.CloneOf(state)
			state.Unmatched, state.Engine = true, nil // It has no targets to set.
			add(p, &p.out.Issues, &events.Issue{
				Code: events.ActorsNotMatched, Count: 1, Actor: actor.Name,
				Message: fmt.Sprintf("%s: the design has no such actor; restore it, or declare its rename", actor.Name),
			})
		} else if state = p.loadable(actor); state == nil {
			continue
		}
		add(p, &p.out.Actors, state)
	}
	return nil
}

func (p *page) areas(level *world.Level) {
	for name, area := range entries(p, level.Areas) {
		if area.Placed != nil || area.Enabled != nil || area.Mark != 0 || area.Removed {
			add(p, &p.out.Areas, &events.AreaState{
				Name: string(name), Placed: area.Placed, Enabled: area.Enabled, Marked: area.Mark != 0, Removed: area.Removed,
			})
		}
	}
	for id := range entries(p, level.Reset) {
		add(p, &p.out.ResetAreas, &events.AreaReset{Level: id.Level, Name: id.Name})
	}
}

func (p *page) triggers(level *world.Level) error {
	for name, record := range entries(p, level.Triggers) {
		trigger, err := p.w.FindTrigger(p.name, string(name))
		if err != nil {
			return err
		}
		state := &events.TriggerState{Placed: record.Placed, Enabled: record.Enabled, Triggered: trigger.Triggered, Removed: record.Removed}
		if ready, cooling := trigger.ReadyAt(p.w.Clocks.Play); cooling {
			state.ReadyAt = &ready
		}
		if state.SizeVT() > 0 {
			state.Trigger = string(name)
			add(p, &p.out.Triggers, state)
		}
	}
	return nil
}
