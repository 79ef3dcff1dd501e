package areas

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
)

// honoursNever reports whether never areas keep anything through this build (A13).
func (b *build) honoursNever() bool {
	return !b.restarts() || b.Kind == world.Cycle && (b.Reopened || b.w.Rules.RemembersLevels())
}

// keeps reports whether a never area decides for a subject.
func (b *build) keeps(s Subject) bool {
	if !b.honoursNever() {
		return false
	}
	b.tied = b.cover.deciding(b.tied, s)
	return len(b.tied) > 0 && b.tied[0].Described.Resets == events.Resets_never
}

// spares reports whether an actor stays as it is, whatever becomes of its parent (A4).
func (b *build) spares(actor world.LiveActor) (bool, error) {
	if actor.Record.IsVisitor() { // Its home decides (M4), unless this level forgets all that isn't held.
		if b.Kind == world.Cycle || !b.restarts() {
			return true, nil
		}
		return b.isHeld(actor.Name)
	}
	subject, hasPlace := b.subjectOf(actor)
	if hasPlace && b.keeps(subject) {
		return true, nil
	}
	if actor.State().GetSpawned() && (actor.Record.Seq >= b.Seq || b.keepsAnInstanceOf(actor)) {
		return true, nil
	}
	if level, visitor := b.w.Visitor(b.level, actor.Name); visitor != nil {
		return b.sparesVisitor(level, visitor)
	}
	return b.isHeld(actor.Name)
}

// sparesVisitor reports whether one of the level's actors that has moved away stays there.
func (b *build) sparesVisitor(level string, visitor *world.Actor) (bool, error) {
	if visitor.Seq >= b.Seq || b.Kind == world.Cycle {
		return visitor.Seq >= b.Seq, nil
	}
	return b.w.HandsIn(level).Hold(visitor.State.Actor)
}

// keepsAnInstanceOf reports whether a never area decides for an instance that would go with a spawned actor.
func (b *build) keepsAnInstanceOf(actor world.LiveActor) bool {
	level := b.w.Level(b.level)
	for _, id := range level.TableIDs(actor.Name, "") {
		for _, list := range world.Lists {
			for key := range level.Tables.At(id).Records(list).All() {
				if b.keeps(Subject{At: key.At, Instance: true, Actor: actor.Described()}) {
					return true
				}
			}
		}
	}
	return false
}

// isHeld reports whether an actor is spared since a player holds it. A new cycle spares nothing for that (A12).
func (b *build) isHeld(name string) (bool, error) {
	if b.Kind == world.Cycle {
		return false, nil
	}
	return b.hands.Hold(name)
}

// keepsByPlace reports whether a never area decides for the nearest of an actor and its ancestors that has a place.
// It keeps its answers, so a long chain of parents costs by its length.
func (b *build) keepsByPlace(name string) (bool, error) {
	var line []string
	kept, settled := b.kept[name]
	for name != "" && !settled {
		actor, err := b.w.FindActor(b.level, name)
		if err != nil {
			return false, err
		}
		line = append(line, name)
		b.kept[name] = false // An update can make a loop of parents, which then ends here.
		if subject, hasPlace := b.subjectOf(actor); hasPlace {
			kept = b.keeps(subject)
			break
		}
		name = actor.Parent()
		kept, settled = b.kept[name]
	}
	for _, member := range line {
		b.kept[member] = kept
	}
	return kept, nil
}
