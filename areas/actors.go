package areas

import (
	"slices"

	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/decision"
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

// resetActors resets the actors inside the areas that reset, each with what is attached to it (A4, C2).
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
	if actor.State().GetSpawned() && slices.ContainsFunc(b.tied, func(a *area) bool { return !settings.On(a.Described.RemoveSpawnedActors) }) {
		return nil
	}
	return b.resetActor(actor, s.area)
}

// resetActor resets an actor and its children. by is nil if no area decided that.
func (b *build) resetActor(actor world.LiveActor, by *area) error {
	if b.done[actor.Name] || by != nil && by.carriedBy(b.level, actor.Name) {
		return nil
	}
	if stays, err := b.staysInPlay(actor); stays || err != nil {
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
		b.resetTool(decision.AreaTool, name, b.w.Level(b.level).Area(name).Seq)
	}
	for _, name := range attached.Triggers {
		b.resetTool(decision.TriggerTool, name, b.w.Level(b.level).Trigger(name).Seq)
	}
	for _, name := range attached.Children {
		child, err := b.w.FindActor(b.level, name)
		if err == nil {
			err = b.resetActor(child, by)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// staysInPlay is true for a spawned actor that play has touched since the build
// began, or that a player holds, itself or by an ancestor. A new cycle empties players' hands too.
func (b *build) staysInPlay(actor world.LiveActor) (bool, error) {
	if !actor.State().GetSpawned() {
		return false, nil
	}
	if actor.Record.Seq >= b.Seq || b.Kind == world.Cycle {
		return actor.Record.Seq >= b.Seq, nil
	}
	line, err := b.lineageOf(actor.Name)
	return line.held, err
}

// resetTool takes the seq of the tool's record, which is 0 if it has none.
func (b *build) resetTool(kind decision.Tool, name string, seq uint64) {
	if seq != 0 && seq < b.Seq {
		b.draft.ResetTool(b.level, kind, name, seq)
	}
}
