package updates

import (
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/enginestate"
)

// pruneEngineState drops a level's engine records whose targets are gone (E11, E13) and, if the save
// says so, what equals the design. Only an update or new rules can leave such records, so other
// saves don't look at the actors.
func pruneEngineState(w *world.World, level string, dropsDesigned bool) error {
	if w.IsPruned(level) {
		return nil
	}
	if err := pruneActors(w, level); err != nil {
		return err
	}
	designed, err := w.Manifest.Level(level)
	if err != nil {
		return err
	}
	for _, name := range w.Rules.Collections() {
		c := handlers.Collection{Name: name, Defaults: designed.Collection(name)}
		for _, value := range slices.Collect(w.Level(level).ValuesOf(name)) {
			if !c.Takes(value) {
				w.SetCollectionValue(level, world.ParameterID{Collection: name, Name: value.Name}, world.CollectionValue{})
			}
		}
	}
	equal, err := enginestate.FindDesigned(w, level)
	if err != nil {
		return err
	}
	if dropsDesigned || equal.IsEmpty() {
		equal.Drop(w)
		w.MarkPruned(level)
	}
	return nil
}

// pruneActors leaves each record its seq: a save is no play, and must not hold off a reset.
func pruneActors(w *world.World, level string) error {
	if !w.Rules.SavesActors() {
		return nil
	}
	var pruned []*world.Actor
	for name, record := range w.Level(level).Actors.All() {
		if record.State.Engine == nil {
			continue
		}
		actor, err := w.FindActor(level, string(name))
		if err != nil {
			return err
		}
		if actor.Design == nil { // The whole record goes by keep_unmatched.
			continue
		}
		a := handlers.NewActor(actor.Described(), proto.CloneOf(record.State.Engine), w.Rules, w.Clocks.Play)
		if a.Prune(); len(a.Notes) > 0 {
			pruned = append(pruned, record.WithEngine(a.Result()))
		}
	}
	for _, record := range pruned {
		w.UpdateActor(level, record.State.Actor, record)
	}
	return nil
}

// DropUnmatched drops a level's records that apply to nothing, where the settings don't keep them (U2, U3).
func DropUnmatched(w *world.World, level string, dropsDesigned bool) error {
	return errors.Join(
		dropUnmatchedInstances(w, level),
		dropUnmatchedActors(w, level),
		pruneEngineState(w, level, dropsDesigned),
	)
}

func dropUnmatchedActors(w *world.World, level string) error {
	if !w.Rules.SavesActors() || w.Rules.AlwaysKeepsUnmatched() {
		return nil
	}
	for _, name := range w.Level(level).Actors.Keys() {
		actor, err := w.FindActor(level, string(name))
		if err != nil {
			return err
		}
		// A visitor and its absence go together, and only by a reset or a drop.
		isPaired := actor.Record.IsVisitor() || actor.Record.IsAbsence()
		if actor.Design == nil && !isPaired && !w.Rules.Instances(actor.Name, nil).KeepsUnmatched() {
			w.SetActor(level, actor.Name, nil)
		}
	}
	return nil
}

func dropUnmatchedInstances(w *world.World, level string) error {
	for _, id := range w.Level(level).Tables.Keys() {
		binding, err := w.Bind(level, id.Actor, id.Component)
		if err != nil {
			return err
		}
		if binding.Settings.KeepsUnmatched() {
			continue
		}
		switch table := w.Level(level).Tables.At(id); binding.Status(id, table) {
		case world.OtherMesh, world.Missing:
			w.SetTable(level, id, nil)
		case world.Applies:
			if table.Counts().Unmatched > 0 {
				w.EditTable(level, id, func(table *world.Table) { table.Clear(world.Unmatched) })
			}
		case world.Dormant:
		}
	}
	return nil
}
