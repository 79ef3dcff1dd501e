package records

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// components restores those that were added in play (I9). Their instances are records of their own.
type components struct{}

// inPlay describes a table's component if that was added in play, and is nil otherwise.
func inPlay(id world.TableID, table *world.Table) *events.ComponentAdded {
	if table == nil || !table.InPlay {
		return nil
	}
	return &events.ComponentAdded{
		Actor: id.Actor, Component: id.Component, Mesh: id.Mesh, CustomCount: uint32(table.Basis.CustomCount),
	}
}

func (components) holding(w *world.World, site undo.Site) undo.Holding {
	return undo.Holding{Site: site, InPlay: inPlay(site.Table, w.Level(site.Level).Tables.At(site.Table))}
}

func (components) content(h *undo.Holding) proto.Message {
	if h.InPlay == nil {
		return nil
	}
	return &events.ComponentState{AddedInPlay: true, CustomCount: h.InPlay.CustomCount}
}

func (components) standing(h, _ *undo.Holding) events.Standing_Value {
	if h.InPlay == nil {
		return events.Standing_gone
	}
	return events.Standing_added
}

func (components) restore(r *Rollback, change *undo.Change) error {
	target := &change.Target
	id := target.Table
	if target.InPlay == nil {
		removal := &events.ComponentRemoved{Actor: id.Actor, Component: id.Component}
		return r.log(target.Level, kinds.ComponentRemoved.New(removal))
	}
	return r.log(target.Level, kinds.ComponentAdded.New(&events.ComponentAdded{
		Actor: id.Actor, Component: id.Component, Mesh: id.Mesh, CustomCount: target.InPlay.CustomCount,
	}))
}

// restoreList follows the first record that returns to a table. If its whole
// list had stayed with an earlier design, so it does again (I8).
func restoreList(r *Rollback, first *undo.Holding) error {
	table := r.World.Level(first.Level).Tables.At(first.Table)
	if first.Whole == nil || table == nil || table.Basis.Fingerprint == first.Whole.Fingerprint {
		return nil
	}
	return r.log(first.Level, kinds.ListRestored.New(&events.ListRestored{
		Actor: first.Table.Actor, Component: first.Table.Component, Mesh: first.Table.Mesh,
		Design: first.Whole.Design.String(), DesignActor: first.Whole.Actor, DesignComponent: first.Whole.Component,
	}))
}

// announceEndedLists has watchers load again where a whole list has lost all its records, and so its earlier design.
func announceEndedLists(r *Rollback, changes []undo.Change) error {
	seen := map[tableSite]bool{}
	for i := range changes {
		was, site := changes[i].Now.Whole, tableSite{changes[i].Target.Level, changes[i].Target.Table}
		if was == nil || seen[site] {
			continue
		}
		seen[site] = true
		binding, err := r.World.Bind(site.level, site.id.Actor, site.id.Component)
		if err != nil {
			return err
		}
		is := binding.Basis()
		if table := r.World.Level(site.level).Tables.At(site.id); table != nil {
			is = table.Basis
		}
		if binding.Design == nil || is.Fingerprint == was.Fingerprint {
			continue
		}
		ended := &events.ListRestored{Actor: site.id.Actor, Component: site.id.Component, Mesh: site.id.Mesh}
		if err := r.log(site.level, kinds.ListRestored.New(ended)); err != nil {
			return err
		}
	}
	return nil
}
