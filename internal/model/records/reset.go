package records

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// Restart is a build that starts a whole level as designed: a new cycle, or a
// return where levels aren't remembered (A12, A13).
type Restart struct {
	// World is frozen.
	World   *world.World
	Designs *design.Library
	Level   string
	Build   world.Build
	// Draft takes the decisions.
	Draft *decision.Draft

	// HonoursNever is true if never areas keep anything through this restart. The functions say what they keep.
	HonoursNever  bool
	KeepsActor    func(name string) (bool, error)
	KeepsInstance func(of *events.Actor, at geom.Vec) bool
	// KeepsTool is for one that no actor carries. area is its name, or empty for a trigger.
	KeepsTool func(shapes []*events.Shape, area string) bool
	// ResetArea takes the name of each area whose record is to go.
	ResetArea func(name string)
	// IsHeld is true for an actor that stays in a player's hands.
	IsHeld func(actor string) (bool, error)

	// These go into the level_built.
	ended            []*events.ComponentRemoved
	collectionsReset bool
}

// Decide adds to the draft all that goes, and then the end of the build.
func (r *Restart) Decide() error {
	for _, kind := range levelKinds {
		if err := kind.reset(r); err != nil {
			return err
		}
	}
	r.Draft.CloseBuild(r.Level, r.Build.Seq, nil, r.ended)
	if r.collectionsReset {
		r.Draft.ResetCollections()
	}
	return nil
}

func (r *Restart) level() *world.Level { return r.World.Level(r.Level) }

func (r *Restart) why() decision.Why { return decision.Why{Level: r.Level, Cause: events.Cause_reset} }

// isOlder reports whether a record was written before the build began. The compactor may be late, and play since then stays.
func (r *Restart) isOlder(seq uint64) bool { return seq < r.Build.Seq }

// keepsTool has an area or a trigger go by the actor that carries it or, without one, by its shapes.
func (r *Restart) keepsTool(carrier string, shapes []*events.Shape, area string) (bool, error) {
	if carrier == "" {
		return r.KeepsTool(shapes, area), nil
	}
	return r.KeepsActor(carrier)
}

// EpochEnd says what ends an epoch.
type EpochEnd int

// A load and a wipe have already replaced all that a slot keeps. A new cycle leaves that to each kind.
const (
	Replaced EpochEnd = iota
	NewCycle
)

// BeginEpoch forgets what belonged to the epoch that ends.
func BeginEpoch(w *world.World, end EpochEnd) {
	w.Epoch++
	for _, kind := range worldKinds {
		kind.reset(w, end)
	}
}
