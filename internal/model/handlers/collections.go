package handlers

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
)

// Collection is one parameter collection of a map (E11).
type Collection struct {
	Name string
	// Defaults holds today's parameters by name. It is nil if the map's design lacks the collection.
	Defaults map[string]*events.Parameter
	Notes
}

// Takes reports whether a value can be set, and notes why not. One without a value always can.
func (c *Collection) Takes(value *events.Parameter) bool {
	designed := c.Defaults[value.Name]
	switch {
	case value.Type() == "":
		return true
	case designed == nil:
		c.note(events.CollectionParameterMissing,
			"the map's design has no parameter %q in the collection %q; list it under the collections of the map's own level, since no save keeps its value", value.Name, c.Name)
		return false
	}
	return c.isSound(value) && c.hasTypeOf(value, designed)
}

// IsDefault reports whether a kept value is today's default, as an update can make it.
func (c *Collection) IsDefault(value *events.Parameter) bool {
	return proto.Equal(value, c.Defaults[value.Name])
}

// Loadable returns those of the kept values that a load sets: scalars first, up to the limit.
func (c *Collection) Loadable(kept []*events.Parameter) []*events.Parameter {
	var scalars, vectors []*events.Parameter
	for _, value := range kept {
		switch {
		case !c.Takes(value), c.IsDefault(value):
		case value.Scalar != nil:
			scalars = append(scalars, value)
		default:
			vectors = append(vectors, value)
		}
	}
	values := slices.Concat(scalars, vectors)
	for range len(values) - events.MaxCollectionValues {
		c.NoteOverflow()
	}
	return values[:min(len(values), events.MaxCollectionValues)]
}

// NoteOverflow notes one more value than a load sets.
func (c *Collection) NoteOverflow() {
	c.note(events.HandlerEntriesDropped, "more than %d values of %q differ from their defaults, and a load sets only the first, scalars before vectors; split the collection",
		events.MaxCollectionValues, c.Name)
}
