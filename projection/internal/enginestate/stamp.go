package enginestate

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/projection/internal/batch"
)

// Stamp completes any fact that is about to be logged with what its fold must do to engine state.
// Facts of many subjects have such an effect, and their rules need not know of it.
func Stamp(b *batch.Batch, fact *events.Event) error {
	if fact.GetSlotSaved() != nil {
		return stampSave(b.World, fact)
	}
	return stampPlayheads(b, fact)
}
