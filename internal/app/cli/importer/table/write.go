package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"iter"
	"maps"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/source"
)

// Marshal writes a design as a table that [Read] turns into the same design, or
// fails if there is no such table.
func Marshal(design *events.Design, separator rune) ([]byte, error) {
	used := map[role]bool{}
	for row := range rows(design) {
		for r := range row {
			used[r] = true
		}
	}
	columns := slices.Sorted(maps.Keys(used))

	var text bytes.Buffer
	out := csv.NewWriter(&text)
	out.Comma = separator
	write := func(cell func(role) string) {
		record := make([]string, len(columns))
		for i, r := range columns {
			record[i] = cell(r)
		}
		_ = out.Write(record) // A buffer doesn't fail, and the text is read back below.
	}
	write(role.String)
	for row := range rows(design) {
		write(func(r role) string { return row[r] })
	}
	out.Flush()

	// Reading it back stays right when designs gain fields that tables lack.
	back, _, err := Read(source.NewReader(bytes.NewReader(text.Bytes())), Options{})
	if err != nil || !proto.Equal(back, design) {
		return nil, errors.New("a table can't hold all of this design, only instances and their names; use JSON")
	}
	return text.Bytes(), nil
}

// rows gives each instance's cells, without those that a reader would fill in itself.
func rows(design *events.Design) iter.Seq[map[role]string] {
	return func(yield func(map[role]string) bool) {
		row := map[role]string{}
		for _, actor := range design.Actors {
			for _, component := range actor.Components {
				for _, instance := range component.Instances {
					clear(row)
					fillNames(row, actor, component)
					fillNumbers(row, instance)
					if !yield(row) {
						return
					}
				}
			}
		}
	}
}

func fillNames(row map[role]string, actor *events.Actor, component *events.Component) {
	row[roleMesh], row[roleActor], row[roleComponent] = component.Mesh, actor.Name, component.Name
	if actor.Class != "" {
		row[roleActorClass] = actor.Class
	}
	if component.Kind != events.ComponentKind_foliage {
		row[roleComponentKind] = component.Kind.String()
	}
}

func fillNumbers(row map[role]string, instance *events.Instance) {
	for i, v := range instance.At {
		row[roleX+role(i)] = strconv.FormatFloat(v, 'f', -1, 64)
	}
	floats := func(first role, values []float32) {
		for i, v := range values {
			row[first+role(i)] = strconv.FormatFloat(float64(v), 'g', -1, 32)
		}
	}
	floats(roleQX, instance.Rotation)
	floats(roleScaleX, instance.Scale)
	floats(roleCustom0, instance.Custom)
	if instance.Id != nil {
		row[roleSkinnedID] = strconv.Itoa(int(*instance.Id))
	}
	if instance.Animation != nil {
		row[roleAnimation] = strconv.Itoa(int(*instance.Animation))
	}
}
