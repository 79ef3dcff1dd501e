package areas

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
)

// restarts reports whether the build starts the whole level as designed: a new
// cycle does, and so does a return where levels aren't remembered (A12, A13).
func (b *build) restarts() bool {
	return b.Kind == world.Cycle || b.Kind == world.Return && !b.w.Rules.RemembersLevels()
}

// keepsActor reports whether an actor is spared. One without a place goes by its nearest ancestor that has one.
func (b *build) keepsActor(name string) (bool, error) {
	actor, err := b.w.FindActor(b.level, name)
	if err != nil {
		return false, err
	}
	spared, err := b.spares(actor)
	if spared || err != nil {
		return spared, err
	}
	return b.keepsByPlace(name)
}

// restart has each kind of record decide what goes. The areas only say what never areas keep.
func (b *build) restart() error {
	r := records.Restart{
		World: b.w, Designs: b.designs, Level: b.level, Build: b.Build, Draft: b.draft,
		HonoursNever: b.honoursNever(),
		KeepsActor:   b.keepsActor,
		IsHeld:       b.isHeld,
		ResetArea:    func(name string) { b.endedAreas = append(b.endedAreas, name) },
		KeepsTool: func(shapes []*events.Shape, area string) bool {
			return len(shapes) > 0 && b.keeps(b.toolSubject(shapes, area))
		},
		KeepsInstance: func(of *events.Actor, at geom.Vec) bool {
			return b.keeps(Subject{At: at, Instance: true, Actor: of})
		},
	}
	if err := r.Decide(); err != nil {
		return err
	}
	return b.resetAreas()
}
