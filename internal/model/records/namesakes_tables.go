package records

import "github.com/coppice/coppice/internal/model/world"

// partTables numbers the namesakes that merged tables may hold: uids, and components added in play with other meshes (U9).
func partTables(w *world.World) {
	for key, level := range w.Freeze().Levels.All() {
		name := string(key)
		var lastInPlay world.TableID
		for id, table := range level.Tables.All() {
			partUIDs(w, name, id, table)
			if !table.InPlay {
				continue
			}
			if id.Actor == lastInPlay.Actor && id.Component == lastInPlay.Component {
				numberComponent(w, name, id)
			}
			lastInPlay = id
		}
	}
}

func numberComponent(w *world.World, level string, id world.TableID) {
	table := *w.Level(level).Tables.At(id)
	w.SetTable(level, id, nil)
	id.Component = firstFree(id.Component, func(name string) bool { return len(w.Level(level).TableIDs(id.Actor, name)) > 0 })
	w.SetTable(level, id, &table)
}

// partUIDs leaves each uid to the first instance that has it. Of a component's tables it is the last that keeps one,
// since unmatched instances may wait in a table without a mesh, and that comes first.
func partUIDs(w *world.World, level string, id world.TableID, table *world.Table) {
	for key, record := range table.Records(world.Added).All() {
		detail := record.Details()
		if detail.UID == "" {
			continue
		}
		first, _ := table.AddedWithUID(detail.UID)
		if first == key && !isUIDInLaterTable(w.Level(level), id, detail.UID) {
			continue
		}
		detail.UID = firstFree(detail.UID, func(uid string) bool { return w.Level(level).HasUID(id.Actor, id.Component, uid) })
		record.Detail = &detail
		w.EditTable(level, id, func(table *world.Table) { table.Put(world.Added, key, record) })
	}
}

func isUIDInLaterTable(level *world.Level, id world.TableID, uid string) bool {
	for other, table := range level.TablesOf(id.Actor, id.Component) {
		if _, has := table.AddedWithUID(uid); has && other.Mesh > id.Mesh {
			return true
		}
	}
	return false
}
