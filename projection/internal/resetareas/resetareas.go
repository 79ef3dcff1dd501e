// Package resetareas decides and folds what play does to reset areas: placing,
// switching, marking and removing them. What they reset is the compactor's affair.
package resetareas

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/actors"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.AreaPlaced, batch.Rule[*events.Area]{Decide: place, Fold: foldPlaced})
	batch.Register(kinds.AreaEnabled, batch.Rule[*events.AreaEnabled]{
		Decide: keepIfExists[*events.AreaEnabled],
		Fold:   foldEnabled,
	})
	batch.Register(kinds.AreaMarked, batch.Rule[*events.AreaMarked]{Decide: mark, Fold: foldMarked})
	batch.Register(kinds.AreaRemoved, batch.Rule[*events.AreaRemoved]{
		Decide: keepIfExists[*events.AreaRemoved],
		Fold:   foldRemoved,
	})
}

// place decides an area_placed (A1).
func place(b *batch.Batch, e *events.Area) error {
	if ok, err := HasCarrier(b, e.Actor, e.FollowsActor); !ok {
		return err
	}
	for _, query := range []*events.TagQuery{e.Filter.GetQuery(), e.Except.GetQuery()} {
		if size := measure(query); size.expressions > maxQueryExpressions || size.tags > maxQueryTags || size.depth > maxQueryDepth {
			return b.Skip(events.SpawnedTagQuery, "the tag query of area %s has %d expressions and %d tags, %d deep; keep to %d, %d and %d, or put the area in the design",
				e.Name, size.expressions, size.tags, size.depth, maxQueryExpressions, maxQueryTags, maxQueryDepth)
		}
	}
	WarnOfShapes(b, "area "+e.Name, e.Shapes)
	if e.Resets == events.Resets_after_game_time && !b.Now().HasGame && b.World.Rules.ClockOf(e) == events.Clock_game_time {
		b.Warn(events.NoGameClock, "area %s counts game_time, which has no reading yet; send clock_advanced with game_time", e.Name)
	}
	e.ExpiresAt = b.ExpiresAt(e.ExpiresAfter)
	return b.Keep()
}

// The bounds of a tag query placed in play (A5).
const (
	maxQueryExpressions = 64
	maxQueryTags        = 64
	maxQueryDepth       = 8
)

type querySize struct{ expressions, tags, depth int }

func measure(q *events.TagQuery) querySize {
	if q == nil {
		return querySize{}
	}
	size := querySize{1, len(q.AnyTags) + len(q.AllTags) + len(q.NoTags), 1}
	for _, inner := range slices.Concat(q.Any, q.All, q.None) {
		within := measure(inner)
		size = querySize{size.expressions + within.expressions, size.tags + within.tags, max(size.depth, within.depth+1)}
	}
	return size
}

// HasCarrier reports whether the actor that is to carry an area or a trigger stands, if
// one is named, and whether it can be followed, if that is asked. It gives the issue if not.
func HasCarrier(b *batch.Batch, actor string, followed bool) (bool, error) {
	savesActors := b.World.Rules.SavesActors()
	if followed && !savesActors {
		return false, b.Skip(events.CannotFollow,
			"the moves of %q don't save, since save_actors is off; turn it on, or leave out follows_actor", actor)
	}
	if actor == "" || !savesActors {
		return true, nil
	}
	carrier, ok, err := actors.Standing(b, actor)
	if ok && followed && len(carrier.At()) == 0 {
		return false, b.Skip(events.CannotFollow,
			"%q has no place to be followed from; give it one, or leave out follows_actor", actor)
	}
	return ok, err
}

// WarnOfShapes gives the issues of shapes placed in play.
func WarnOfShapes(b *batch.Batch, owner string, shapes []*events.Shape) {
	switch {
	case len(shapes) == 0:
		b.Warn(events.SpawnedVolume, "%s has no shape, so nothing is ever inside it; give it a box, sphere or capsule", owner)
	case slices.ContainsFunc(shapes, func(shape *events.Shape) bool { return shape.GetOther() != nil }):
		b.Warn(events.SpawnedShape, "%s has a shape that counts as its bounding box; use a box, sphere, capsule or hull to be exact", owner)
	}
}

// foldPlaced folds an area_placed.
func foldPlaced(f batch.Fact, e *events.Area) (err error) {
	area := world.Area{Placed: e, Since: f.World.Seq, Seq: f.World.Seq}
	if e.FollowsActor {
		area.Carriage, err = f.World.StartCarriage(f.Level, e.Actor, e.Shapes)
	}
	f.World.SetArea(f.Level, e.Name, area)
	return err
}

// keepIfExists decides an event about one area.
func keepIfExists[B interface{ GetName() string }](b *batch.Batch, e B) error {
	name := e.GetName()
	area, err := b.World.FindArea(b.Event.Level, name)
	if err != nil {
		return err
	}
	if area.Described == nil {
		return b.Skip(events.AreaNotFound, "%s has no area %q; check the name and the level, or place it first", b.Event.Level, name)
	}
	return b.Keep()
}

// foldEnabled folds an area_enabled (A9).
func foldEnabled(f batch.Fact, e *events.AreaEnabled) error {
	area, err := f.World.FindArea(f.Level, e.Name)
	if area.Described == nil || area.IsOn() == e.GetEnabled() {
		return err
	}
	if area.Enabled, area.Since, area.Seq = e.Enabled, f.World.Seq, f.World.Seq; e.GetEnabled() == settings.On(area.Described.Enabled) {
		area.Enabled = nil
	}
	f.World.SetArea(f.Level, e.Name, area.Area)
	return nil
}

// mark decides an area_marked (A8).
func mark(b *batch.Batch, e *events.AreaMarked) error {
	if !e.All {
		return keepIfExists(b, e)
	}
	areas, err := b.World.AreasOfMap(b.Event.Level)
	if err != nil {
		return err
	}
	if len(areas) == 0 {
		return b.Skip(events.AreaNotFound, "the map of %s has no areas to mark; check the level", b.Event.Level)
	}
	for _, area := range areas {
		fact := b.Derive()
		fact.Level, fact.Body = area.Level, &events.Event_AreaMarked{AreaMarked: &events.AreaMarked{Name: area.Described.Name}}
		if err := b.Log(fact); err != nil {
			return err
		}
	}
	return nil
}

// foldMarked folds an area_marked.
func foldMarked(f batch.Fact, e *events.AreaMarked) error {
	area := f.World.Level(f.Level).Area(e.Name)
	area.Mark, area.Asked, area.Seq = f.World.Seq, f.World.Seq, f.World.Seq
	f.World.SetArea(f.Level, e.Name, area)
	return nil
}

// foldRemoved folds an area_removed.
func foldRemoved(f batch.Fact, e *events.AreaRemoved) error {
	designed, err := f.World.Manifest.Level(f.Level)
	f.World.SetArea(f.Level, e.Name, world.Area{Removed: designed.Area(e.Name) != nil, Seq: f.World.Seq})
	return err
}
