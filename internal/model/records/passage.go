package records

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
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
	// Patches are those of a mended slot that have yet to be applied, and SavedSeq is the slot's (V7).
	Patches  []*events.SlotPatch
	SavedSeq uint64

	// passed counts the world's updates that the records have been through.
	passed int
	// applied holds the renames of actors in the updates so far.
	applied map[[3]string]bool
}

// Through applies the updates in order. [Reconcile] must follow.
//
// The designs in between may be gone, and renames need none. A regrid goes by the design that it brought, so the
// records stop at each of those on their way.
func (p *Passage) Through(w *world.World, updates []world.Update) (err error) {
	today := w.Manifest
	p.passed = len(w.Updates) - len(updates)
	for {
		last := slices.IndexFunc(updates, func(u world.Update) bool { return u.Grid != design.Hash{} })
		if last < 0 || last == len(updates)-1 && updates[last].Grid == today.Hash() {
			w.Manifest = today
			return p.leg(w, updates)
		}
		w.Manifest, err = today.Sibling(updates[last].Grid)
		if err != nil {
			return err
		}
		if err := cmp.Or(p.leg(w, updates[:last+1]), Reconcile(w)); err != nil {
			return err
		}
		p.Before = w.Manifest
		updates = updates[last+1:]
	}
}

// leg applies updates of which only the last may be a regrid.
func (p *Passage) leg(w *world.World, updates []world.Update) error {
	regrids, err := newRegrids(w, p.Before, updates)
	if err != nil {
		return err
	}
	for _, update := range updates {
		if err := p.patch(w); err != nil {
			return err
		}
		p.passed++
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
	if err := regrids.run(w, p); err != nil {
		return err
	}
	if slices.ContainsFunc(updates, func(u world.Update) bool { return u.KeepsNamesakes }) {
		sendAfterVisitors(w)
		partTables(w)
		if err := reuniteTools(w); err != nil {
			return err
		}
	}
	return p.patch(w)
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
			cow.Delete(&w.Levels, w.Owner, name)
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
