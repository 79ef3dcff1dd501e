package enginestate

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Designed is what a level keeps although an update has made it equal to the design (E3, E11).
// A save drops it, so that it doesn't override the next update.
type Designed struct {
	level string
	// actors are the records that are left without it.
	actors []*world.Actor
	values []world.ParameterID
}

// FindDesigned looks through a level's engine state and collections.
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
		placed := designed.Actor(string(name))
		if record.State.Engine == nil || record.State.Spawned || placed == nil {
			continue
		}
		a := handlers.NewActor(placed.Described, proto.CloneOf(record.State.Engine), w.Rules, w.LevelTime(level))
		if a.DropDesigned() {
			found.actors = append(found.actors, record.WithEngine(a.Result()))
		}
	}
	return found, nil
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
