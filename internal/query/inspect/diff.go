package inspect

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// Difference holds each state's seq and clocks, and the records that the other
// lacks. A record that both have, but with other values, is on both sides.
type Difference struct {
	OnlyA, OnlyB *events.State
}

// Diff compares two states whose pages are joined. The order of records
// doesn't count, nor do issues. The result shares memory with a and b.
func Diff(a, b *events.State) (Difference, error) {
	onlyA, err := subtract(a, b)
	if err != nil {
		return Difference{}, err
	}
	onlyB, err := subtract(b, a)
	return Difference{onlyA, onlyB}, err
}

func subtract(a, b *events.State) (*events.State, error) {
	rest := new(events.State)
	_, err := keepDiffering(rest.ProtoReflect(), a.ProtoReflect(), b.ProtoReflect())
	return rest, err
}

// keepDiffering fills rest with a's single fields and the items of a's lists
// that b lacks. It reports whether a has anything that b doesn't.
func keepDiffering(rest, a, b protoreflect.Message) (differs bool, err error) {
	for field, value := range a.Range {
		switch {
		case field.Name() == "issues":
		case field.IsList() && field.Message() != nil:
			kept := rest.Mutable(field).List()
			if err := keepMissing(kept, value.List(), b.Get(field).List()); err != nil {
				return false, err
			}
			differs = differs || kept.Len() > 0
		default:
			rest.Set(field, value)
			differs = differs || !value.Equal(b.Get(field))
		}
	}
	return differs, nil
}

func keepMissing(kept, a, b protoreflect.List) error {
	// A whole list may hold equal records, so each of b's answers for one of a's.
	others := map[identity][]protoreflect.Message{}
	for i := range b.Len() {
		id, err := identify(b.Get(i).Message())
		if err != nil {
			return err
		}
		others[id] = append(others[id], b.Get(i).Message())
	}
	for i := range a.Len() {
		item := a.Get(i).Message()
		id, err := identify(item)
		if err != nil {
			return err
		}
		other := item.Type().Zero()
		if twins := others[id]; len(twins) > 0 {
			other, others[id] = twins[0], twins[1:]
		}
		if !id.isGroup() {
			if !other.IsValid() {
				kept.Append(a.Get(i))
			}
			continue
		}
		rest := kept.NewElement()
		differs, err := keepDiffering(rest.Message(), item, other)
		if err != nil {
			return err
		}
		if differs && !isBareLevel(rest.Message().Interface()) {
			kept.Append(rest)
		}
	}
	return nil
}

// identity pairs levels and components by their names, and records by all that they hold.
type identity struct {
	names  [3]string
	record string
}

func (id identity) isGroup() bool { return id.names != [3]string{} }

func identify(m protoreflect.Message) (identity, error) {
	switch x := m.Interface().(type) {
	case *events.LevelState:
		return identity{names: [3]string{x.Level}}, nil
	case *events.ComponentState:
		return identity{names: [3]string{x.Actor, x.Component, x.Mesh}}, nil
	default:
		record, err := codec.Canonical(x)
		return identity{record: string(record)}, err
	}
}

// isBareLevel tells a level that was listed only because it was asked for.
func isBareLevel(m proto.Message) bool {
	level, ok := m.(*events.LevelState)
	return ok && proto.Equal(level, &events.LevelState{Level: level.Level})
}
