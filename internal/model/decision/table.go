package decision

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// Table is what all the changes of one table have in common, under today's design and rules.
type Table struct {
	// Actor is nil if the design lacks it.
	Actor *events.Actor
	// Basis is the designed component that the records apply to, or nil.
	Basis *design.Component
	// Dormant is true if the table isn't tracked now (S2).
	Dormant bool

	id      world.TableID
	applies bool
}

// Bind looks up one of a level's tables.
func Bind(w *world.World, designs *design.Library, level string, id world.TableID) (Table, error) {
	binding, err := w.Bind(level, id.Actor, id.Component)
	if err != nil {
		return Table{}, err
	}
	table := w.Level(level).Tables.At(id)
	status := binding.Status(id, table)
	basis, err := binding.BasisOf(table, designs)
	return Table{
		Actor: binding.Described(), Basis: basis, Dormant: status == world.Dormant, id: id, applies: status == world.Applies,
	}, err
}

// Change describes one of the table's records.
func (t *Table) Change(list world.List, key world.Key, record world.Record) Change {
	return Change{Table: t.id, List: list, Key: key, Record: record, Basis: t.Basis, Applies: t.applies}
}
