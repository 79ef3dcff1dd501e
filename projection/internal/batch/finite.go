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
