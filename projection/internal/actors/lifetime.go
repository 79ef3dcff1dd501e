package actors

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.ActorRenewed, batch.Rule[*events.ActorRenewed]{Decide: renew, Fold: foldRenewal})
}

// renew decides an actor_renewed (X6).
func renew(b *batch.Batch, e *events.ActorRenewed) error {
	actor, ok, err := Standing(b, e.Actor)
	if !ok {
		return err
	}
	if !actor.State().GetSpawned() {
		return b.Skip(events.NoLifetime, "%q is of the design, and never expires; renew only spawned actors", e.Actor)
	}
	after, ok := b.Renewal(e.Actor, e.ExpiresAfter, actor.State().ExpiresAfter)
	if !ok {
		return nil
	}
	e.ExpiresAfter = &after
	e.ExpiresAt = b.ExpiresAt(after)
	e.At = actor.At()
	return b.Keep()
}

func foldRenewal(f batch.Fact, e *events.ActorRenewed) error {
	return Edit(f.World, f.Level, e.Actor, func(state *events.ActorState, _ *events.Actor) {
		state.ExpiresAfter = e.GetExpiresAfter()
		state.ExpiresAt = e.ExpiresAt
	})
}

// expire leaves in a compactor's list the actors that must go as things are now, and ends what those carry (X7).
// It doesn't ask for the record that the compactor saw: a cart that never stops moving must expire too.
func expire(b *batch.Batch, e *events.ActorsReset) error {
	level := b.Event.Level
	hands := b.World.HandsIn(level)
	var expired []*events.UndoneActor
	for _, entry := range e.Actors {
		actor, err := b.World.FindActor(level, entry.Actor)
		if err != nil {
			return err
		}
		held, err := hands.Hold(entry.Actor)
		if err != nil {
			return err
		}
		if held || actor.Record == nil || !b.HasExpired(actor.State().ExpiresAt) {
			continue
		}
		if err := endCarried(b, entry.Actor); err != nil {
			return err
		}
		entry.Undoes = actor.Record.Seq
		entry.At = actor.At()
		expired = append(expired, entry)
	}
	e.Actors = expired
	return nil
}

// endCarried logs the end of an expired actor's areas and triggers.
func endCarried(b *batch.Batch, actor string) error {
	level := b.Event.Level
	attached, err := b.World.AttachedTo(level, actor)
	if err != nil {
		return err
	}
	var draft decision.Draft
	for _, name := range attached.Areas {
		draft.ResetTool(level, decision.AreaTool, name, b.World.Level(level).Area(name).Seq)
	}
	for _, name := range attached.Triggers {
		draft.ResetTool(level, decision.TriggerTool, name, b.World.Level(level).Trigger(name).Seq)
	}
	for _, page := range draft.Pages() {
		for _, fact := range page {
			fact.GetToolsReset().Cause = events.Cause_expiry
			if err := b.Log(fact); err != nil {
				return err
			}
		}
	}
	return nil
}
