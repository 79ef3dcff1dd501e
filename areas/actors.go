package areas

import (
	"slices"

	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
)

// subjectOf reports false for an actor without a place, about which no area has a say.
func (b *build) subjectOf(actor world.LiveActor) (Subject, bool) {
	if len(actor.Home()) == 0 {
		return Subject{}, false
	}
	return Subject{At: geom.At(actor.Home()), Actor: actor.Described(), Level: b.level}, true
}

// resetActors resets the actors inside the areas that reset, each with what goes with it (A4, C2).
func (b *build) resetActors() error {
	designed, err := b.w.Manifest.Level(b.level)
	if err != nil || !b.w.Rules.SavesActors() {
		return err
	}
	for s := range b.dueSolids() {
		var inside []string
		for actor := range designed.ActorsWithin(s.bounds()) {
			inside = append(inside, actor.Described.Name)
		}
		for _, name := range b.w.Level(b.level).SpawnedWithin(s.bounds()) {
			inside = append(inside, name)
		}
		for _, name := range inside {
			if err := b.resetIfDecided(s, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *build) resetIfDecided(s solid, name string) error {
	actor, err := b.w.FindActor(b.level, name)
	subject, placed := b.subjectOf(actor)
	if err != nil || !placed || !b.resetsThrough(s, subject) {
		return err
	}
	if actor.State().GetSpawned() && !b.tiedRemoveSpawned() {
		return nil
	}
	return b.resetActor(actor, s.area)
}

// tiedRemoveSpawned reports whether the areas that decide for the subject last asked about remove what play has made.
func (b *build) tiedRemoveSpawned() bool {
	return !slices.ContainsFunc(b.tied, func(a *area) bool { return !settings.On(a.Described.RemoveSpawnedActors) })
}

// resetActor resets an actor, the tools that it carries and the children that the design gave it.
func (b *build) resetActor(actor world.LiveActor, by *area) error {
	if b.done[actor.Name] || by.carriedBy(b.level, actor.Name) {
		return nil
	}
	spared, err := b.spares(actor)
	if spared || err != nil {
		return err
	}
	b.done[actor.Name] = true
	if actor.Record != nil && actor.Record.Seq < b.Seq {
		b.draft.ResetActor(b.why(by), actor)
	}
	attached, err := b.w.AttachedTo(b.level, actor.Name)
	if err != nil {
		return err
	}
	for _, name := range attached.Areas {
		b.resetArea(name, by)
	}
	for _, name := range attached.Triggers {
		b.resetTrigger(name, by)
	}
	for _, name := range attached.Children {
		child, err := b.w.FindActor(b.level, name)
		if err == nil && !child.IsAttached() {
			err = b.resetActor(child, by)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
