package enginestate

import (
	"maps"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Designed is what a level keeps although an update has made it equal to the design (C1, E3, E11).
// A save drops it, so that it doesn't override the next update.
type Designed struct {
	level string
	// actors are the records that are left without it.
	actors []*world.Actor
	values []world.ParameterID
}

// FindDesigned looks through a level's actors and collections.
func FindDesigned(w *world.World, level string) (Designed, error) {
	found := Designed{level: level}
	designed, err := w.Manifest.Level(level)
	if err != nil {
		return found, err
	}
	for _, name := range w.Rules.Collections() {
		c := handlers.Collection{Name: name, Defaults: designed.Collection(name)}
		for value := range w.Level(level).ValuesOf(name) {
			if c.IsDefault(value) {
				found.values = append(found.values, world.ParameterID{Collection: name, Name: value.Name})
			}
		}
	}
	if !w.Rules.SavesActors() {
		return found, nil
	}
	for name, record := range w.Level(level).Actors.All() {
		if record.State.Spawned {
			continue
		}
		placed, err := w.ActorOf(level, string(name))
		if err != nil {
			return found, err
		}
		if placed == nil {
			continue
		}
		rest := withoutDesigned(record, placed.Described)
		if record.State.Engine != nil {
			a := handlers.NewActor(placed.Described, proto.CloneOf(record.State.Engine), w.Rules, w.LevelTime(level))
			if a.DropDesigned() {
				rest = rest.WithEngine(a.Result())
			}
		}
		if rest != record {
			found.actors = append(found.actors, rest)
		}
	}
	return found, nil
}

// withoutDesigned returns record itself unless its place, rotation, scale, parent or a named value is as designed (C1).
func withoutDesigned(record *world.Actor, designed *events.Actor) *world.Actor {
	rest := record.Clone()
	state := rest.State
	if len(state.At) > 0 && world.SamePlace(state.At, designed.At) {
		state.At = nil
	}
	if len(state.Rotation) > 0 && world.SameRotation(state.Rotation, designed.Rotation) {
		state.Rotation = nil
	}
	if len(state.Scale) > 0 && world.SameScale(state.Scale, designed.Scale) {
		state.Scale = nil
	}
	if state.GetParent() == designed.Parent && !record.IsVisitor() { // Away from home, only its record gives it a parent.
		state.Parent = nil
	}
	maps.DeleteFunc(state.Values, func(name string, value *structpb.Value) bool {
		return proto.Equal(value, designed.Values[name])
	})
	if state.SizeVT() == record.State.SizeVT() {
		return record
	}
	return rest
}

// IsEmpty reports whether all that the level keeps differs from the design.
func (d Designed) IsEmpty() bool { return len(d.actors)+len(d.values) == 0 }

// Drop leaves each record its seq: a save is no play, and must not hold off a reset.
func (d Designed) Drop(w *world.World) {
	for _, record := range d.actors {
		w.UpdateActor(d.level, record.State.Actor, record)
	}
	for _, id := range d.values {
		w.SetCollectionValue(d.level, id, world.CollectionValue{})
	}
}

// stampSave sets drops_designed if there is something to drop. The first release's saves dropped nothing.
func stampSave(w *world.World, fact *events.Event) error {
	for level := range w.Unswept.All() {
		if w.IsPruned(string(level)) {
			continue
		}
		found, err := FindDesigned(w, string(level))
		if err != nil {
			return err
		}
		if !found.IsEmpty() {
			save := proto.CloneOf(fact.GetSlotSaved()) // A save that waited may share its body with an earlier fact.
			save.DropsDesigned = true
			kinds.SlotSaved.In(fact, save)
			return nil
		}
	}
	return nil
}
