package verbs

import (
	"context"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/server/sequencer"
)

// Hosted is the log as a compactor in the same process reaches it.
type Hosted struct{ *Service }

// Owed waits until some worlds have undecided clock events, and returns them.
func (h Hosted) Owed(ctx context.Context) ([]*events.WorldInfo, error) {
	var worlds []*events.WorldInfo
	for _, head := range h.store.Owed(ctx) {
		worlds = append(worlds, h.describe(head))
	}
	return worlds, ctx.Err()
}

// Current returns a world's committed state. It needs no earlier one to go on from.
func (h Hosted) Current(_ context.Context, name string, _ *world.World) (*world.World, error) {
	return h.sequencer.Current(name)
}

// GiveWay rests for a moment while shards are writing.
func (h Hosted) GiveWay() { h.sequencer.GiveWay() }

// Propose returns once a decision is on disk.
func (h Hosted) Propose(ctx context.Context, name string, decision *events.Decision) error {
	_, err := h.submit(ctx, "decide", &sequencer.Write{World: name, Decision: decision})
	return err
}
