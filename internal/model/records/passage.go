package records

import (
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// Passage takes a world's records through updates, up to the manifest that the world has already.
type Passage struct {
	// Before is the manifest that the records were made under.
	Before *design.Manifest
	// Live is set if shards and slots must follow too. A load has only what a slot keeps to catch up (U7).
	Live bool
	// Detaches is set if what is parted from its owner is detached (C3).
	Detaches bool

	// applied holds the renames of actors in the updates so far.
	applied map[[3]string]bool
}

// Through applies the updates' renames in order. [Reconcile] must follow.
//
// The designs between the first and the last may be gone, so all their regrids are one, which comes last. That ends
// alike, since a regrid goes by places and not by where a record has been.
func (p *Passage) Through(w *world.World, updates []world.Update) error {
	regrids, err := newRegrids(w, p.Before, updates)
	if err != nil {
		return err
	}
	for _, update := range updates {
		r := index(update)
		if update.KeepsNamesakes {
			r.decided, err = partNamesakes(w, r, p.judgeByPlace(w))
		}
		if err != nil {
			return err
		}
		if err := p.rename(w, r); err != nil {
			return err
		}
		renameClasses(w, r)
	}
	return regrids.run(w, p)
}

// rename gives every record the names that r has for it.
func (p *Passage) rename(w *world.World, r renames) error {
	if p.Live {
		for _, kind := range liveKinds {
			kind.rename(w, r)
		}
		if err := renameSaves(w, r); err != nil {
			return err
		}
		if err := renamePawns(w, r); err != nil {
			return err
		}
	}
	for _, kind := range savedKinds {
		kind.rename(w, r)
	}
	var arrivals []func()
	var ties []tie
	for name, level := range w.Freeze().Levels.All() {
		m := move{renames: r, w: w, from: string(name), level: level, arrivals: &arrivals}
		if p.Detaches {
			ties = append(ties, m.ties()...)
		}
		for _, kind := range levelKinds {
			if err := kind.rename(m); err != nil {
				return err
			}
		}
		if m.to() != m.from {
			w.Levels.Delete(w.Owner, name)
		}
	}
	for _, arrive := range arrivals {
		arrive()
	}
	if err := houseVisitors(w); err != nil {
		return err
	}
	return p.detachParted(w, r, ties)
}
