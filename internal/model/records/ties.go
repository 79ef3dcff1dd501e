package records

import (
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// tie is an attachment under the names that an update gives it.
type tie struct {
	world.Attachment
	level, ownerLevel string
	// spawned is the owner's design before the update, if it is a spawned actor.
	spawned *design.Actor
}

// ties lists the attachments of a move's level.
func (m move) ties() []tie {
	var ties []tie
	for _, a := range m.level.Attachments() {
		t := tie{Attachment: a, spawned: m.level.SpawnedDesign(a.Owner)}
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
func detachParted(w *world.World, ties []tie) error {
	for _, t := range ties {
		if t.level == t.ownerLevel && w.Level(t.level).SpawnedDesign(t.Owner) == t.spawned {
			continue
		}
		if err := w.Detach(t.level, t.Attachment); err != nil {
			return err
		}
	}
	return nil
}
