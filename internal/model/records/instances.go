package records

import (
	"cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/world"
)

// instances are the records of instanced meshes: a table for each mesh of each component.
// How they are stored, shown, matched to a design and restored has a file each.
type instances struct{}

func (instances) owns() []string { return []string{"Tables"} }

func (instances) fork(f *forking, name string, from *world.Level) {
	for id, table := range from.Tables.All() {
		f.w.SetTable(name, id, table)
		f.w.EditTable(name, id, func(copied *world.Table) {
			for _, list := range world.Lists {
				for key, record := range table.Records(list).All() {
					copied.Put(list, key, f.renumbered(list, record))
				}
			}
		})
	}
}

// renumbered gives an added instance a new identity too, since its old one is a seq of the other world.
func (f *forking) renumbered(list world.List, record world.Record) world.Record {
	record.Seq = forkSeq
	if list == world.Added {
		f.lastOrigin++
		detail := record.Details()
		detail.Origin = f.lastOrigin
		record.Detail = &detail
	}
	return record
}

func (instances) rename(m move) error {
	for id := range m.level.Tables.All() {
		to, newID, err := m.table(id)
		if err != nil {
			return err
		}
		if to != m.from || newID != id {
			noteOldKeys(m.w, m.from, id, newID)
			moved := *m.w.Level(m.from).Tables.At(id)
			m.w.SetTable(m.from, id, nil)
			m.later(func() { merge(m.w, to, newID, &moved) })
		}
	}
	return nil
}

// table returns the level and the names that a table has after the update.
func (m move) table(id world.TableID) (string, world.TableID, error) {
	r, w, level := m.renames, m.w, m.designLevel(id.Actor)
	newLevel, actor := m.tablesName(id.Actor)
	component := r.find(events.Renamed_component, id.Component, level, id.Actor)
	// A design read from a table names each component after its mesh.
	mesh := r.find(events.Renamed_mesh, cmp.Or(id.Mesh, id.Component), level, id.Actor)
	newID := world.TableID{Actor: actor, Component: cmp.Or(component.GetTo(), id.Component), Mesh: id.Mesh}
	if mesh == nil {
		return newLevel, newID, nil
	}
	if id.Mesh != "" {
		newID.Mesh = mesh.To
	}
	describedIn := newLevel
	if level != m.from {
		describedIn, _ = r.actor(level, id.Actor)
	}
	designed, err := w.ActorOf(describedIn, actor)
	if namesake := designed.Component(id.Component); component == nil && id.Component == mesh.From && (namesake == nil || namesake.Mesh != mesh.To) {
		newID.Component = mesh.To
	}
	return newLevel, newID, err
}

// noteOldKeys has a table's removals remember the names that they were made under (G9).
func noteOldKeys(w *world.World, level string, id, newID world.TableID) {
	w.EditTable(level, id, func(table *world.Table) {
		for _, list := range world.Lists {
			for _, key := range table.Records(list).Keys() {
				table.Put(list, key, rekeyed(table.Records(list).At(key), id, key, newID, key))
			}
		}
	})
}

func (instances) reset(r *Restart) error {
	for id, table := range r.level().Tables.All() {
		spared, err := resetTable(r, id, table)
		if err != nil {
			return err
		}
		if spared || !table.InPlay || table.Len() == 0 && !r.isOlder(table.Written) {
			continue
		}
		// A component that was added in play ends, unless it is kept with its actor.
		kept, err := r.KeepsActor(id.Actor)
		if err != nil {
			return err
		}
		if !kept {
			r.ended = append(r.ended, &events.ComponentRemoved{Actor: id.Actor, Component: id.Component})
		}
	}
	return nil
}

// resetTable reports whether it looked at a record and left it.
func resetTable(r *Restart, id world.TableID, table *world.Table) (spared bool, err error) {
	bound, err := decision.Bind(r.World, r.Designs, r.Level, id)
	if err != nil || bound.Dormant && r.Build.Kind != world.Cycle { // Only a new cycle starts everything as designed.
		return false, err
	}
	held, err := r.IsHeld(id.Actor)
	if held || err != nil {
		return held, err
	}
	for _, list := range world.Lists {
		for key, record := range table.Records(list).All() {
			if r.isOlder(record.Seq) && !r.KeepsInstance(bound.Actor, key.At) {
				r.Draft.Undo(r.why(), bound.Change(list, key, record))
			} else {
				spared = true
			}
		}
	}
	return spared, nil
}
