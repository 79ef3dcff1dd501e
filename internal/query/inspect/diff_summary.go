package inspect

import (
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
)

// DiffRow counts one level's records of one kind that only one side has.
type DiffRow struct {
	// Level is empty for records of the whole world.
	Level string `json:"level"`
	// Kind is the name of the state's list, such as removed or actors.
	Kind  string `json:"kind"`
	OnlyA int    `json:"only_a"`
	OnlyB int    `json:"only_b"`
}

// Summary counts a difference. It is empty, and not nil, if the records are the same.
func (d Difference) Summary() []DiffRow {
	rows, places := []DiffRow{}, map[DiffRow]int{}
	row := func(level, kind string) *DiffRow {
		heading := DiffRow{Level: level, Kind: kind}
		if _, ok := places[heading]; !ok {
			places[heading], rows = len(rows), append(rows, heading)
		}
		return &rows[places[heading]]
	}
	countLists(d.OnlyA.ProtoReflect(), "", func(level, kind string, n int) { row(level, kind).OnlyA += n })
	countLists(d.OnlyB.ProtoReflect(), "", func(level, kind string, n int) { row(level, kind).OnlyB += n })
	return rows
}

// countLists reports whether m has any list of records.
func countLists(m protoreflect.Message, level string, add func(level, kind string, n int)) (found bool) {
	for fields, i := m.Descriptor().Fields(), 0; i < fields.Len(); i++ {
		field := fields.Get(i)
		if !field.IsList() || field.Message() == nil || !m.Has(field) {
			continue
		}
		found = true
		for list, j := m.Get(field).List(), 0; j < list.Len(); j++ {
			switch item := list.Get(j).Message(); x := item.Interface().(type) {
			case *events.LevelState:
				countLists(item, x.Level, add)
			case *events.ComponentState:
				if !countLists(item, level, add) { // An empty whole list is a record in itself.
					add(level, string(field.Name()), 1)
				}
			default:
				add(level, string(field.Name()), 1)
			}
		}
	}
	return found
}
