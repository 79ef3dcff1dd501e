package things

import (
	"cmp"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
)

// Blend returns a thing as it is now, but with some parts as they were earlier.
// If it then isn't there, no part of the other moment is left.
func (v *View) Blend(now, earlier *Thing, takes func(Part) bool) Thing {
	side := func(part Part) *Thing {
		if takes(part) {
			return earlier
		}
		return now
	}
	base := side(Being)
	switch {
	case now.Record.Removed && earlier.Record.Removed: // A removal keeps the changes from before it.
		return blendInstance(now, earlier, side)
	case now.Actor != nil && earlier.Actor != nil && !now.IsThere() && !earlier.IsThere(): // A wreck has only its level.
		return *side(Place)
	case !base.IsThere():
		return *base
	case now.IsTool():
		return blendTool(side)
	case now.Kind == undo.Actor:
		return v.blendActor(now, earlier, side)
	case now.Kind == undo.Instance:
		return blendInstance(now, earlier, side)
	case now.Kind == undo.Player:
		player := now.Blank()
		state := new(events.PlayerState)
		if join(state, now, earlier, takes) {
			state.Player = now.Value.Name
			player.Player = state
		}
		return player
	default:
		return *base
	}
}

// join fills a state with parts of two things, and reports whether there are any.
func join(state proto.Message, now, earlier *Thing, takes func(Part) bool) bool {
	pieces := Split(now)
	maps.DeleteFunc(pieces, func(part Part, _ proto.Message) bool { return takes(part) })
	for part, piece := range Split(earlier) {
		if !takes(part) {
			continue
		}
		if pieces == nil {
			pieces = Pieces{}
		}
		pieces[part] = piece
	}
	// Game records must stay in the order of their keys.
	for _, part := range slices.SortedFunc(maps.Keys(pieces), Part.Compare) {
		proto.Merge(state, pieces[part])
	}
	return len(pieces) > 0
}

// placeSide returns the one of the two that says where a thing is. That is never one that is gone.
func placeSide(side func(Part) *Thing) *Thing {
	if place := side(Place); place.HasRecord() || !place.IsMade() {
		return place
	}
	return side(Being)
}

func (v *View) blendActor(now, earlier *Thing, side func(Part) *Thing) Thing {
	place := placeSide(side)
	actor := place.Blank()
	actor.Level = place.Level
	actor.Owner = side(Parent).Owner
	takes := func(part Part) bool {
		return side(part) == earlier && part != Place || part == Place && place == earlier
	}
	state := new(events.ActorState)
	if !join(state, v.OnClockOf(place.Level, now), v.OnClockOf(place.Level, earlier), takes) {
		return actor
	}
	state.Actor = place.Table.Actor
	if !state.Spawned && state.MovedTo != "" {
		state.Home = actor.ID.Actor.Home
	}
	state.MovedTo = ""
	actor.Actor = &world.Actor{Seq: max(now.Seq(), earlier.Seq()), State: state}
	if being := side(Being); being.IsSpawned() {
		actor.Actor.Design = being.Actor.Design
		actor.Actor.Origin = being.Actor.Origin
	}
	return actor
}

// OnClockOf returns an actor with its playheads by another level's clock (E9).
func (v *View) OnClockOf(level string, actor *Thing) *Thing {
	if actor.Actor == nil || actor.Level == level {
		return actor
	}
	shifted := *actor
	ahead := v.World.LevelTime(level) - v.World.LevelTime(actor.Level)
	shifted.Actor = actor.Actor.WithEngine(handlers.Shifted(actor.Actor.State.Engine, ahead))
	return &shifted
}

func blendInstance(now, earlier *Thing, side func(Part) *Thing) Thing {
	instance := *side(Being)
	if instance.IsAdded() {
		instance = *placeSide(side)
	}
	state := new(events.InstanceState)
	hasParts := join(state, now, earlier, func(part Part) bool { return side(part) == earlier })
	detail := world.Looks{
		To: state.To, Rotation: state.Rotation, Scale: state.Scale, Custom: state.Custom, Animation: state.Animation,
		ID: skinnedID(state, now, earlier),
	}.Detail()
	detail.Values = state.Values
	detail.UID = state.Uid
	detail.Origin = instance.ID.Origin
	detail.CustomCount = side(Part{Field: "custom"}).Record.Details().CustomCount
	detail.ChangedAt = now.Record.Details().ChangedAt
	instance.Record = world.Record{}
	if hasParts {
		instance.Record = world.Record{Seq: max(now.Seq(), earlier.Seq()), Detail: &detail}
	}
	if being := side(Being).Record; being.Removed {
		detail.Was = being.Details().Was
		being.Detail = &detail
		instance.Record = being
	}
	instance.Whole = now.Whole
	if earlier.HasRecord() {
		instance.Whole = earlier.Whole
	}
	if Same(&instance, earlier) { // That one also knows when it was last changed.
		instance.Record = earlier.Record
	}
	return instance
}

// skinnedID returns a blended instance's. Only an added one's is a part, since any other has it from the design.
func skinnedID(state *events.InstanceState, now, earlier *Thing) *int32 {
	if state.Added {
		return state.Id
	}
	return cmp.Or(state.Id, now.Record.Detail.SkinnedID(), earlier.Record.Detail.SkinnedID())
}

func blendTool(side func(Part) *Thing) Thing {
	tool := *side(Being)
	if tool.Owner.Origin != 0 && !tool.IsPlacedTool() { // A spawned actor has none but those that play has placed.
		return tool.Blank()
	}
	switched, marked, fired := side(Part{Field: "enabled"}), side(Part{Field: "marked"}), side(Part{Field: "fired"})
	tool.SetSeq(max(tool.Seq(), switched.Seq(), marked.Seq(), fired.Seq()))
	tool.Area.Enabled = switched.Area.Enabled
	tool.Area.Mark = marked.Area.Mark
	tool.Trigger.Enabled = switched.Trigger.Enabled
	tool.Trigger.Fired = fired.Trigger.Fired
	tool.Trigger.FiredAt = fired.Trigger.FiredAt
	tool.Trigger.Visit = fired.Trigger.Visit
	return tool
}
