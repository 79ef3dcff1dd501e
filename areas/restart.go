package areas

import (
	"cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/design"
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
	line, err := b.w.Lineage(b.level, name)
	if err != nil {
		return false, err
	}
	if stays, err := b.staysInPlay(line[0]); stays || err != nil {
		return stays, err
	}
	kept := false
	for _, actor := range line {
		if subject, placed := b.subjectOf(actor); placed {
			if kept = b.keeps(subject); !kept {
				break
			}
		}
	}
	return kept, nil
}

func (b *build) restart() error {
	for _, step := range []func() error{b.restartInstances, b.restartActors, b.restartAreas, b.restartTriggers} {
		if err := step(); err != nil {
			return err
		}
	}
	var ended []*events.ComponentRemoved
	for id, table := range b.w.Level(b.level).Tables.All() {
		if !table.InPlay || table.Len() == 0 && table.Written >= b.Seq {
			continue
		}
		if kept, err := b.keepsActor(id.Actor); err != nil {
			return err
		} else if !kept && !b.spared[id] {
			ended = append(ended, &events.ComponentRemoved{Actor: id.Actor, Component: id.Component})
		}
	}
	b.draft.CloseBuild(b.level, b.Seq, nil, ended)
	if b.w.Level(b.level).Collections.Len() > 0 {
		b.draft.ResetCollections()
	}
	return nil
}

func (b *build) restartInstances() error {
	return b.eachTable(func(t *tableReset) {
		for _, list := range world.Lists {
			for key, record := range t.table.Records(list).All() {
				if record.Seq < b.Seq && !b.keeps(t.subject(key.At)) {
					b.draft.Undo(b.why(nil), t.with(list, key, record))
				} else {
					b.spared[t.change.Table] = true
				}
			}
		}
	})
}

func (b *build) restartActors() error {
	for name, record := range b.w.Level(b.level).Actors.All() {
		actor, err := b.w.FindActor(b.level, string(name))
		if err != nil {
			return err
		}
		if kept, err := b.keepsActor(actor.Name); err != nil {
			return err
		} else if !kept && record.Seq < b.Seq {
			b.draft.ResetActor(b.why(nil), actor)
		}
	}
	return nil
}

func (b *build) keepsCarrier(name string) (bool, error) {
	if name == "" {
		return false, nil
	}
	return b.keepsActor(name)
}

// restartAreas keeps enabled never areas placed in play, and whatever goes with a
// kept actor. Other designed areas are on and unmarked again.
func (b *build) restartAreas() error {
	designed, err := b.w.Manifest.Level(b.level)
	if err != nil {
		return err
	}
	for name, record := range b.w.Level(b.level).Areas.All() {
		var kept bool
		switch live := (world.LiveArea{Described: record.Placed, Area: *record}); {
		case record.Placed != nil && record.Placed.Resets == events.Resets_never && live.IsOn() && b.honoursNever():
			kept = true
		case record.Placed != nil:
			kept, err = b.keepsCarrier(record.Placed.Actor)
		case record.Removed:
			kept, err = b.keepsCarrier(designed.Area(string(name)).GetActor())
		}
		if err != nil {
			return err
		}
		if !kept {
			b.resetTool(decision.AreaTool, string(name), record.Seq)
		}
	}
	return nil
}

// restartTriggers has a trigger go by its actor or, without one, by the middle of its shapes.
func (b *build) restartTriggers() error {
	designed, err := b.w.Manifest.Level(b.level)
	if err != nil {
		return err
	}
	for name, record := range b.w.Level(b.level).Triggers.All() {
		given := cmp.Or(record.Placed, designed.Trigger(string(name)))
		kept, err := b.keepsCarrier(given.GetActor())
		if err != nil {
			return err
		}
		if given.GetActor() == "" && len(given.GetShapes()) > 0 {
			kept = b.keeps(Subject{At: middle(design.RegionOf(given.Shapes).Bounds()), Level: b.level})
		}
		if !kept {
			b.resetTool(decision.TriggerTool, string(name), record.Seq)
		}
	}
	return nil
}

func middle(b geom.Bounds) geom.Vec {
	return geom.Vec{(b.Min[0] + b.Max[0]) / 2, (b.Min[1] + b.Max[1]) / 2, (b.Min[2] + b.Max[2]) / 2}
}
