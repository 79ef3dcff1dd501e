package inspect

import "github.com/coppice/coppice/internal/model/world"

// table is one table of a world, with what its design and rules say of it.
type table struct {
	name ComponentName
	*world.Table
	binding world.Binding
	status  world.Status
}

func bindTable(w *world.World, name ComponentName, records *world.Table) (*table, error) {
	binding, err := w.Bind(name.Level, name.Actor, name.Component)
	if err != nil {
		return nil, err
	}
	return &table{name, records, binding, binding.Status(name.id(), records)}, nil
}

// sighting is where a record stands in one state.
type sighting struct {
	table *table
	list  world.List
	key   world.Key
}

func (s sighting) applies() bool { return s.table.status == world.Applies && s.list != world.Unmatched }

func eachRecord(w *world.World, visit func(seq uint64, at sighting)) error {
	for level, state := range w.Levels.All() {
		for id, records := range state.Tables.All() {
			t, err := bindTable(w, nameOf(string(level), id), records)
			if err != nil {
				return err
			}
			for _, list := range world.Lists {
				for key, record := range records.Records(list).All() {
					visit(record.Seq, sighting{t, list, key})
				}
			}
		}
	}
	return nil
}

// compareRecords follows each record by the seq that wrote it, which no update
// changes. The records that share a seq, as those of one decision do, pair off in order.
func compareRecords(before, after *world.World) (map[ComponentName]*ComponentFates, error) {
	earlier := map[uint64][]sighting{}
	if err := eachRecord(before, func(seq uint64, at sighting) { earlier[seq] = append(earlier[seq], at) }); err != nil {
		return nil, err
	}
	fates := map[ComponentName]*ComponentFates{}
	of := func(t *table, was ComponentName) *ComponentFates {
		if fates[t.name] == nil {
			fates[t.name] = &ComponentFates{ComponentName: t.name, was: was, reach: t.binding.Settings.Reach()}
		}
		return fates[t.name]
	}
	err := eachRecord(after, func(seq uint64, now sighting) {
		was := now
		if twins := earlier[seq]; len(twins) > 0 {
			was, earlier[seq] = twins[0], twins[1:]
		}
		of(now.table, was.table.name).count(was, now)
	})
	for _, gone := range earlier {
		for _, was := range gone {
			c := of(was.table, was.table.name)
			c.Superseded, c.changed = c.Superseded+1, true
		}
	}
	return fates, err
}

func (c *ComponentFates) count(was, now sighting) {
	c.changed = c.changed || was.table.name != now.table.name || was.table.status != now.table.status || was.list != now.list || was.key != now.key
	switch {
	case now.applies() && was.applies() && was.key == now.key:
		c.Matched++
	case now.applies():
		c.MatchedAnew++
	case now.table.status == world.Dormant:
		c.Dormant++
	default:
		c.countAstray(was, now)
	}
}

func (c *ComponentFates) countAstray(was, now sighting) {
	if firstNew := was.applies() && c.Astray() == c.AlreadyAstray; firstNew || c.Example == nil {
		c.Example = now.key.At.Slice()
	}
	if !was.applies() {
		c.AlreadyAstray++
	}
	switch {
	case !now.table.binding.Settings.KeepsUnmatched():
		c.Dropped++
	case now.table.status == world.OtherMesh:
		c.OtherMesh++
	default:
		c.Orphaned++
	}
}
