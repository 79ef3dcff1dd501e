package records

import (
	"cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// tie is an attachment under the names that an update gives it.
type tie struct {
	world.Attachment
	level, ownerLevel string
	// oldLevel and oldOwner are the owner's names before the update.
	oldLevel, oldOwner string
	// spawned is the owner's design before the update, if it is a spawned actor.
	spawned *design.Actor
}

// ties lists the attachments of a move's level.
func (m move) ties() []tie {
	var ties []tie
	for _, a := range m.level.Attachments() {
		t := tie{Attachment: a, oldLevel: m.from, oldOwner: a.Owner, spawned: m.level.SpawnedDesign(a.Owner)}
		t.ownerLevel, t.Owner = m.actorName(a.Owner)
		t.level = t.ownerLevel // An area or a trigger goes with its carrier.
		if a.Kind == world.Child {
			t.level, t.Name = m.actorName(a.Name)
		}
		ties = append(ties, t)
	}
	return ties
}

// detachParted detaches what an update has left in another level than its owner, or with a namesake of it.
func (p *Passage) detachParted(w *world.World, r renames, ties []tie) error {
	byNewName := map[string][]*events.Rename{}
	if p.applied == nil {
		p.applied = map[[3]string]bool{}
	}
	for _, rename := range r.Renames {
		name := cmp.Or(rename.To, rename.From)
		key := [3]string{rename.Level, rename.From, name}
		if rename.Of == events.Renamed_actor && !p.applied[key] {
			p.applied[key] = true
			byNewName[name] = append(byNewName[name], rename)
		}
	}
	for _, t := range ties {
		displaced, err := p.isDisplaced(r, byNewName[t.Owner], t)
		if err != nil {
			return err
		}
		if !displaced && t.level == t.ownerLevel && w.Level(t.level).SpawnedDesign(t.Owner) == t.spawned {
			continue
		}
		if err := w.Detach(t.level, t.Attachment); err != nil {
			return err
		}
	}
	return nil
}

// isDisplaced reports whether one of some renames gives a placed owner's name to another actor.
// Both must have been there before: a studio may leave an earlier update's renames in its list.
func (p *Passage) isDisplaced(r renames, onto []*events.Rename, t tie) (bool, error) {
	if t.spawned != nil || r.find(events.Renamed_actor, t.oldOwner, t.oldLevel, "") != nil {
		return false, nil
	}
	for _, rename := range onto {
		from := cmp.Or(rename.Level, t.oldLevel)
		if level, name := r.actor(from, rename.From); level != t.ownerLevel || name != t.Owner {
			continue
		}
		source, errSource := p.Before.Level(from)
		own, err := p.Before.Level(t.oldLevel)
		if err = cmp.Or(errSource, err); err != nil {
			return false, err
		}
		if source.Actor(rename.From) != nil && own.Actor(t.oldOwner) != nil {
			return true, nil
		}
	}
	return false, nil
}
