package batch

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/world"
)

// FiniteValues reports whether every number among values is finite.
func FiniteValues(values world.Values) bool {
	for _, value := range values {
		if !geom.Finite(value.GetNumberValue()) {
			return false
		}
	}
	return true
}

// SkipNotFinite leaves out an event for its NaN or infinity (I12).
func (b *Batch) SkipNotFinite() error {
	return b.Skip(events.NotFinite, "the event holds a NaN or an infinity and was left out; look for a division by zero")
}

// WarnOfRounding gives the issue for a named value that has probably lost digits (I12).
func (b *Batch) WarnOfRounding(values world.Values) {
	name, rounded := values.FirstRounded()
	if rounded {
		b.Warn(events.NumberRounded, "the value %q is kept as %.17g, "+
			"since a number from 2^53 on loses its last digits; send such an id as text",
			name, values[name].GetNumberValue())
	}
}
