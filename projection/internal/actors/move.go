package actors

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.ActorMoved, batch.Rule[*events.ActorMoved]{Decide: move, Fold: foldMove})
}

// move decides an actor_moved: the actor goes with all its descendants, or none does (M1, M3).
func move(b *batch.Batch, e *events.ActorMoved) error {
	level := b.Event.Level
	if !finite(b, e.To, e.Rotation, nil, nil) {
		return nil
	}
	actor, ok, err := Standing(b, e.Actor)
	if !ok {
		return err
	}
	if !exists(b.World, e.ToLevel) {
		return b.Skip(events.LevelNotFound,
			"the world has no level %q; check the name, and push its design or enter it first", e.ToLevel)
	}
	party, err := records.Party(b.World, level, actor)
	if err != nil {
		return err
	}
	ok, err = admits(b, party, e.ToLevel)
	if !ok {
		return err
	}

	lead := records.MoveOf(actor, level, e.ToLevel, e.To)
	lead.Rotation = e.Rotation
	moves := []*events.ActorMoved{lead}
	for _, member := range party[1:] {
		moves = append(moves, records.MoveAlong(member, level, lead))
	}
	for _, one := range moves {
		if err := b.Log(kinds.ActorMoved.In(b.Derive(), one)); err != nil {
			return err
		}
	}
	if err := detachLeftBehind(b, party); err != nil {
		return err
	}
	return logAll(b, records.MoveNotices(level, lead))
}

// exists counts a level without a design too, once play has been there.
func exists(w *world.World, level string) bool {
	hasDesign := w.Manifest.DesignHash(level) != design.Hash{}
	return hasDesign || w.Present.Has(world.Name(level)) || w.Levels.Has(world.Name(level))
}

// admits reports whether a level has room for a party and its names, and gives the issue if not.
func admits(b *batch.Batch, party []world.LiveActor, toLevel string) (bool, error) {
	growth := 0
	for _, member := range party {
		code, why, err := records.WhyNotAdmitted(b.World, b.Event.Level, member, toLevel)
		if err != nil {
			return false, err
		}
		if code != "" {
			return false, b.Skip(code, "%s", why)
		}
		// A placed actor has two records while it is away from home.
		switch {
		case member.Record == nil:
			growth += 2
		case !member.Record.IsUndesigned():
			growth++
		}
	}
	if growth > 0 && b.World.Counts.Actors+growth > events.MaxActors {
		skipTooManyActors(b)
		return false, nil
	}
	return true, nil
}

// detachLeftBehind detaches the children that stayed, since today's design lacks them (C3).
func detachLeftBehind(b *batch.Batch, party []world.LiveActor) error {
	for _, member := range party {
		if err := records.DetachChildren(b.World, b.Event.Level, member.Name, b.Log); err != nil {
			return err
		}
	}
	return nil
}

func foldMove(f batch.Fact, e *events.ActorMoved) error { return records.Move(f.World, f.Level, e) }

func logAll(b *batch.Batch, facts []*events.Event) error {
	for _, fact := range facts {
		if err := b.Log(fact); err != nil {
			return err
		}
	}
	return nil
}

// IsAbsent reports whether a placed actor has moved out of the event's level, and gives the issue if so (M3).
func IsAbsent(b *batch.Batch, name string) bool {
	if b.World.Counts.Actors == 0 { // Instances are the hot path, and many worlds have only those.
		return false
	}
	level, visitor := b.World.Visitor(b.Event.Level, name)
	switch {
	case visitor == nil:
		return false
	case visitor.State.Destroyed:
		_ = b.Skip(events.AlreadyRemoved, "actor %q is already destroyed; grant nothing for it", name)
	default:
		_ = b.Skip(events.ActorNotFound,
			"actor %q has moved to %s; grant nothing for it here, and send its events there", name, level)
	}
	return true
}

// visited returns the level in which an actor is a visitor, given that one or its home, or else "".
func visited(w *world.World, level, name string) string {
	if w.Level(level).Actor(name).IsVisitor() {
		return level
	}
	there, _ := w.Visitor(level, name)
	return there
}

// bringHome logs the end of an actor's visit, given the level that it is in or its home (M4).
func bringHome(b *batch.Batch, name string, cause events.Cause_Value, area string) error {
	facts, err := records.Homecoming(b.World, visited(b.World, b.Event.Level, name), name, cause, area)
	if err != nil {
		return err
	}
	// As when a build resets any other carrier, its areas still count where a build is to come (A11).
	builds := b.World.Level(b.Event.Level).Builds
	if b.Event.GetActorsReset() != nil && cause == events.Cause_reset && len(builds) > 0 && builds[0].Kind != world.Cycle {
		for _, fact := range facts {
			for _, area := range fact.GetToolsReset().GetAreas() {
				area.LingersIn = []string{decision.WholeMap}
			}
		}
	}
	return logAll(b, facts)
}

// resetVisitors brings home those of a reset's actors that are away from it, and returns the others.
func resetVisitors(b *batch.Batch, e *events.ActorsReset) ([]*events.UndoneActor, error) {
	var others []*events.UndoneActor
	builds := b.World.Level(b.Event.Level).Builds
	for _, entry := range e.Actors {
		level := visited(b.World, b.Event.Level, entry.Actor)
		switch {
		case level == "":
			others = append(others, entry)
		case len(builds) > 0 && b.World.Level(level).Actor(entry.Actor).Seq >= builds[0].Seq:
			// Play has written it since the build began, which its absence doesn't show.
		default:
			if err := bringHome(b, entry.Actor, e.Cause, e.Area); err != nil {
				return nil, err
			}
		}
	}
	return others, nil
}
