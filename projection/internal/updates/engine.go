package updates

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
)

// pruneEngineState drops a level's engine records whose targets are gone (E11, E13). Only an
// update or new rules can leave such records, so other saves don't look at the actors.
func pruneEngineState(w *world.World, level string) error {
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
	w.MarkPruned(level)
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
			pruned = append(pruned, withEngine(record, a.Result()))
		}
	}
	for _, record := range pruned {
		w.UpdateActor(level, record.State.Actor, record)
	}
	return nil
}

func withEngine(record *world.Actor, state *events.EngineState) *world.Actor {
	changed := *record
	changed.State = proto.CloneOf(record.State)
	changed.State.Engine = state
	return &changed
}

// withComponentsRenamed returns record itself unless the update renames one of its engine state's components.
func (m move) withComponentsRenamed(record *world.Actor) *world.Actor {
	state := record.State
	if state.Engine == nil || state.Spawned {
		return record
	}
	renamed := handlers.Renamed(state.Engine, func(name string) string {
		return cmp.Or(m.find(events.Renamed_component, name, m.from, state.Actor).GetTo(), name)
	})
	if renamed == state.Engine {
		return record
	}
	return withEngine(record, renamed)
}

// collections has a map's values follow its own level to a new name.
func (m move) collections(to string) {
	m.w.MarkUnpruned(m.from)
	m.w.MarkUnpruned(to)
	for id, value := range m.level.Collections.All() {
		if m.w.Level(to).Collections.At(id).Seq < value.Seq {
			m.w.SetCollectionValue(to, id, value)
		}
	}
}
