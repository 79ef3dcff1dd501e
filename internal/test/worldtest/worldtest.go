// Package worldtest drives a world through the projection and the compactor
// without a server, for tests and benchmarks of the rules alone.
package worldtest

import (
	"errors"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/server/compactor"
	"github.com/coppice/coppice/projection"
)

// World is a world with its designs and its compactor.
type World struct {
	*world.World
	t       testing.TB
	blobs   map[design.Hash][]byte
	designs *design.Library
	decider compactor.Decider
	cursor  uint64
}

// New returns a world in which one level has a design.
func New(t testing.TB, level string, d *events.Design) *World {
	return OfLevels(t, map[string]*events.Design{level: d})
}

// OfLevels returns a world with a design for each of some levels.
func OfLevels(t testing.TB, levels map[string]*events.Design) *World {
	w := &World{World: world.New(), t: t, blobs: map[design.Hash][]byte{}}
	w.designs = design.NewLibrary(func(hash design.Hash) ([]byte, error) { return w.blobs[hash], nil })
	set := &events.DesignSet{Manifest: w.Stage(levels)}
	w.Send(&events.Event{Body: &events.Event_DesignSet{DesignSet: set}})
	return w
}

// Twin returns another world in the same state, which shares this one's designs.
func (w *World) Twin() *World {
	return &World{World: w.Freeze().Thaw(), t: w.t, blobs: w.blobs, designs: w.designs, cursor: w.cursor}
}

// Stage stores some levels' designs, and returns the hash of their manifest.
func (w *World) Stage(levels map[string]*events.Design) string {
	stage := func(hash design.Hash, data []byte, err error) string {
		if err != nil {
			w.t.Fatal(err)
		}
		w.blobs[hash] = data
		return hash.String()
	}
	manifest := &events.Manifest{Levels: map[string]string{}}
	for level, d := range levels {
		manifest.Levels[level] = stage(design.Encode(d))
	}
	return stage(design.Encode(manifest))
}

// Designs is for projection.Source.
func (w *World) Designs() *design.Library { return w.designs }

// StateAt is for projection.Source. There is no history here, so no slot can be loaded.
func (*World) StateAt(uint64) (*world.World, error) { return nil, errors.ErrUnsupported }

// Send applies one batch, which must not be refused.
func (w *World) Send(list ...*events.Event) *events.Receipt {
	outcome, err := projection.Apply(w.World, w, &events.Batch{Shard: "test", Events: list}, 0)
	if err != nil || outcome.Refusal != nil {
		w.t.Fatal(err, outcome.Refusal)
	}
	return outcome.Receipt
}

// Settle has the compactor decide all that is owed, and returns the facts.
func (w *World) Settle() []*events.Event {
	var facts []*events.Event
	for through := uint64(0); through == 0; w.cursor = max(w.cursor, through) {
		decisions, err := w.decider.Decide(w.Freeze(), w.designs, w.cursor)
		if err != nil {
			w.t.Fatal(err)
		}
		for _, decision := range decisions {
			outcome, err := projection.ApplyDecision(w.World, w, decision, 0)
			if err != nil || outcome.Refusal != nil {
				w.t.Fatal(err, outcome.Refusal)
			}
			for _, record := range outcome.Records {
				facts = append(facts, record.Events...)
			}
			through = decision.Through
		}
	}
	return facts
}

// Staged is for projection.Source. No fork begins here.
func (*World) Staged(design.Hash) (*world.World, error) { return nil, errors.ErrUnsupported }
