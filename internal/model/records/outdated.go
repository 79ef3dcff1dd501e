package records

import (
	"iter"
	"slices"

	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
)

// StillDue parts a plan's changes into those that can be made as they were previewed, and those that come too late.
func StillDue(w *world.World, plan *undo.Plan) (due, late []undo.Change) {
	outdated := make([]bool, len(plan.Changes))
	spoilt := map[uint32]bool{}
	newcomers := newcomers{w: w, through: plan.Through, places: map[string][]geom.Vec{}}
	for i := range plan.Changes {
		change := &plan.Changes[i]
		outdated[i] = isOutdated(w, change, plan.Through) || newcomers.areInPlaceOf(change)
		if outdated[i] && change.Group != 0 {
			spoilt[change.Group] = true
		}
	}
	for i, change := range plan.Changes {
		if outdated[i] || spoilt[change.Group] {
			late = append(late, change)
		} else {
			due = append(due, change)
		}
	}
	return due, late
}

// samePlace is how near, in centimetres, a newer thing must be to stand in the place of one that returns (R5).
// Coppice knows no sizes, so this finds what was rebuilt on the spot, and not what overlaps.
const samePlace = 10

// InPlaceOf yields the entries that stand in the place of a thing that returns.
func InPlaceOf[V any, R world.Keyed[V]](at geom.Vec, entries R) iter.Seq[V] {
	return func(yield func(V) bool) {
		for key, entry := range world.Within(entries, geom.Around(at, geom.Vec{samePlace, samePlace, samePlace})) {
			if isSamePlace(key.At, at) && !yield(entry) {
				return
			}
		}
	}
}

// newcomers finds what has been built since a preview, where a thing of its own kind is to return.
type newcomers struct {
	w       *world.World
	through uint64
	// places holds those of each level's newly spawned actors.
	places map[string][]geom.Vec
}

func (n newcomers) areInPlaceOf(change *undo.Change) bool {
	target := &change.Target
	switch {
	case n.w.Seq <= n.through || change.Now.HasRecord() || !target.HasRecord():
	case target.IsSpawned():
		at := geom.At(target.Actor.State.At)
		return slices.ContainsFunc(n.actorsIn(target.Level), func(other geom.Vec) bool { return isSamePlace(at, other) })
	case target.IsAdded():
		added := n.w.Level(target.Level).Tables.At(target.Table).Records(world.Added)
		for record := range InPlaceOf(target.Key.At, added) {
			if record.Seq > n.through {
				return true
			}
		}
	}
	return false
}

func (n newcomers) actorsIn(level string) []geom.Vec {
	places, isKnown := n.places[level]
	if isKnown {
		return places
	}
	for _, actor := range n.w.Level(level).Actors.All() {
		if origin := actor.Identity(level); n.through < origin && origin <= n.w.Seq {
			places = append(places, geom.At(actor.State.At))
		}
	}
	n.places[level] = places
	return places
}

func isSamePlace(a, b geom.Vec) bool { return a.DistanceSquared(b) <= samePlace*samePlace }

// isOutdated reports whether anything that a change counts on has been written after a seq.
func isOutdated(w *world.World, change *undo.Change, through uint64) bool {
	anchor := change.Anchor
	if anchor.Actor != "" && undo.AnchorIn(w, anchor.Level, anchor.Actor) != anchor {
		return true
	}
	planned := &change.Now
	now := HoldingAt(w, planned.Site)
	switch {
	case planned.Kind == undo.Component:
		hasGrown := hasNewerRecords(w.Level(now.Level).Tables.At(now.Table), through)
		return hasGrown || planned.HasRecord() && !Same(&now, planned)
	case planned.IsValue():
		return !Same(&now, planned)
	case planned.IsAdded() && planned.Seq() == 0: // It is gone, and comes back beside whatever has its key now.
		return false
	case now.Seq() > through || now.Seq() == 0 && planned.Seq() != 0:
		return true
	case planned.Kind == undo.Instance:
		return false
	}
	there := HoldingAt(w, change.Target.Site)
	if there.Seq() > through {
		return true
	}
	return planned.Kind == undo.Actor && change.Group != 0 && hasNewerContents(w, change, through)
}

// hasNewerContents reports whether an actor that is to go or to move has been given something that the plan lacks.
func hasNewerContents(w *world.World, change *undo.Change, through uint64) bool {
	level, actor := w.Level(change.Now.Level), change.Now.Table.Actor
	goes := change.Now.IsSpawned() && change.Target.Actor == nil
	for _, id := range level.TableIDs(actor, "") {
		if goes && hasNewerRecords(level.Tables.At(id), through) {
			return true
		}
	}
	for a := range level.AttachmentsOf(actor) {
		if held := HoldingAt(w, AttachmentSite(change.Now.Level, a)); held.Seq() > through {
			return true
		}
	}
	return false
}

func hasNewerRecords(table *world.Table, through uint64) bool {
	for _, list := range world.Lists {
		for _, record := range table.Records(list).All() {
			if record.Seq > through {
				return true
			}
		}
	}
	return false
}

// AttachmentSite returns the site of what is attached.
func AttachmentSite(level string, a world.Attachment) undo.Site {
	switch a.Kind {
	case world.CarriedArea:
		return undo.ToolSite(undo.Area, level, a.Name)
	case world.CarriedTrigger:
		return undo.ToolSite(undo.Trigger, level, a.Name)
	default:
		return undo.ActorSite(level, a.Name)
	}
}
