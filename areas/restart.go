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

// honoursNever reports whether never areas keep anything through a restart.
func (b *build) honoursNever() bool {
	return b.Kind == world.Cycle && (b.Reopened || b.w.Rules.RemembersLevels())
}

func (b *build) keeps(s Subject) bool {
	if !b.honoursNever() {
		return false
	}
	b.tied = b.cover.deciding(b.tied, s)
	return len(b.tied) > 0 && b.tied[0].Described.Resets == events.Resets_never
}

// keepsActor is true if never areas decide for all of an actor's line that have
// a place, since a child resets with its parent; or if it stays in a player's hands.
func (b *build) keepsActor(name string) (bool, error) {
	actor, err := b.w.FindActor(b.level, name)
	if err != nil {
		return false, err
	}
	if stays, err := b.staysInPlay(actor); stays || err != nil {
		return stays, err
	}
	line, err := b.lineageOf(name)
	return line.placed && !line.exposed, err
}

// restart has each kind of record decide what goes. The areas only say what never areas keep.
func (b *build) restart() error {
	r := records.Restart{
		World: b.w, Designs: b.designs, Level: b.level, Build: b.Build, Draft: b.draft,
		HonoursNever: b.honoursNever(),
		KeepsActor:   b.keepsActor,
		KeepsPlace:   func(at geom.Vec) bool { return b.keeps(Subject{At: at, Level: b.level}) },
		KeepsInstance: func(of *events.Actor, at geom.Vec) bool {
			return b.keeps(Subject{At: at, Instance: true, Actor: of})
		},
	}
	return r.Decide()
}
