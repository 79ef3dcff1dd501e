package instances

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.InstancesRegrown, batch.Rule[*events.ChangesUndone]{
		Decide: decideUndoing,
		Fold:   foldUndone,
	})
	batch.Register(kinds.InstancesReset, batch.Rule[*events.ChangesUndone]{
		Decide: decideUndoing,
		Fold:   foldUndone,
	})
	batch.Register(kinds.InstancesForgotten, batch.Rule[*events.ChangesUndone]{
		Decide: decideUndoing,
		Fold:   foldUndone,
	})
	batch.Register(kinds.InstancesDelisted, batch.Rule[*events.ChangesUndone]{
		Decide: decideUndoing,
		Fold:   foldDelisted,
	})
}

type entry struct {
	table world.TableID
	listedKey
}

func entryOf(u *events.UndoneChange) entry {
	return entry{
		world.TableID{Actor: u.Actor, Component: u.Component, Mesh: u.Mesh},
		listedKey{world.ListOf(u.Added, u.Unmatched), world.KeyOf(geom.At(u.At), u.Nth)},
	}
}

// decideUndoing decides a compactor's list of changes to undo. An entry counts only if
// its record is still the one that the compactor saw, so a repeat or a late
// arrival changes nothing twice and undoes nothing newer.
func decideUndoing(b *batch.Batch, e *events.ChangesUndone) error {
	level, seen := b.World.Level(b.Event.Level), make(map[entry]bool, len(e.Instances))
	delisting := b.Event.GetInstancesDelisted() != nil
	e.Instances = slices.DeleteFunc(e.Instances, func(u *events.UndoneChange) bool {
		at := entryOf(u)
		table := level.Tables.At(at.table)
		record, recorded := table.Records(at.list).Get(at.key)
		stale := seen[at] || record.Seq != u.Undoes
		seen[at] = true
		if delisting { // An instance that is as designed has no record.
			return stale || table == nil || !table.Whole || at.list != world.Designed || record.Removed
		}
		return stale || !recorded
	})
	if len(e.Instances) == 0 {
		return nil
	}
	return b.Keep()
}

// foldUndone folds a decision that drops records.
func foldUndone(f batch.Fact, e *events.ChangesUndone) error {
	for rest := e.Instances; len(rest) > 0; {
		id := entryOf(rest[0]).table
		f.World.EditTable(f.Level, id, func(table *world.Table) {
			for ; len(rest) > 0; rest = rest[1:] {
				at := entryOf(rest[0])
				if at.table != id {
					return
				}
				table.Drop(at.list, at.key)
			}
		})
	}
	return nil
}

// foldDelisted folds the loss of design instances from a whole list (A3).
func foldDelisted(f batch.Fact, e *events.ChangesUndone) error {
	for _, u := range e.Instances {
		at := entryOf(u)
		err := edit(f, at.table, func(table *world.Table, _ *design.Component) {
			table.Put(at.list, at.key, world.Record{Seq: f.World.Seq, Removed: true})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
