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
	facts := []*events.Event{kinds.ComponentAdded.New(&events.ComponentAdded{
		Actor: id.Actor, Component: id.Component, Mesh: id.Mesh, CustomCount: target.InPlay.CustomCount,
	})}
	// Added instances that were unmatched for want of the component now stand, and no fact tells a watcher of them.
	if table := r.World.Level(target.Level).Tables.At(id); table.Records(world.Added).Len() > 0 && !table.InPlay {
		notice := &events.ListRestored{Actor: id.Actor, Component: id.Component, Mesh: id.Mesh}
		facts = append(facts, kinds.ListRestored.New(notice))
	}
	return r.log(target.Level, facts...)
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

// announceLists has watchers load again where a repair's facts can't tell them what a component now holds.
func announceLists(r *Rollback, changes []undo.Change) error {
	announced := map[tableSite]bool{}
	for i := range changes {
		change := &changes[i]
		site := tableSite{change.Target.Level, change.Target.Table}
		if change.Now.Kind != undo.Instance || announced[site] {
			continue
		}
		isBeyond, err := isBeyondBuild(r.World, change)
		if err != nil {
			return err
		}
		if !isBeyond {
			continue
		}
		announced[site] = true
		notice := &events.ListRestored{Actor: site.id.Actor, Component: site.id.Component, Mesh: site.id.Mesh}
		if err := r.log(site.level, kinds.ListRestored.New(notice)); err != nil {
			return err
		}
	}
	return nil
}

// isBeyondBuild reports whether a change of an instance, which has been made, goes by another design than a game has.
func isBeyondBuild(w *world.World, change *undo.Change) (bool, error) {
	now, target := &change.Now, &change.Target
	binding, err := w.Bind(target.Level, target.Table.Actor, target.Table.Component)
	if err != nil || binding.Design == nil {
		return false, err
	}
	if binding.Design.Mesh != target.Table.Mesh { // A game would take the record for one of today's mesh (U3).
		return target.HasRecord() && target.List != world.Unmatched, nil
	}
	if now.Whole == nil {
		return false, nil
	}
	today := binding.Basis().Fingerprint
	is := today
	if table := w.Level(target.Level).Tables.At(target.Table); table != nil {
		is = table.Basis.Fingerprint
	}
	// A whole list has lost its earlier design with its last record, or an instance is as that design has it again (I8).
	return is != now.Whole.Fingerprint || is != today && now.HasRecord() && now.List == world.Designed, nil
}
