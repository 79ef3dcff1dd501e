package enginestate

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
)

// ChangeCollection decides a collection_changed (E11).
func ChangeCollection(b *batch.Batch, e *events.CollectionChanged) error {
	w := b.World
	if !slices.Contains(w.Rules.Collections(), e.Collection) {
		return b.Skip(events.NotTracked, "the collection %q is not among the first %d of parameter_collections; list it there", e.Collection, events.MaxCollections)
	}
	mapName, err := w.Manifest.MapOf(b.Event.Level)
	if err != nil {
		return err
	}
	designed, err := w.Manifest.Level(mapName)
	if err != nil {
		return err
	}
	c := handlers.Collection{Name: e.Collection, Defaults: designed.Collection(e.Collection)}
	if e.Values = slices.DeleteFunc(e.Values, func(value *events.Parameter) bool { return !c.Takes(value) }); len(e.Values) == 0 {
		return b.Skip(c.Notes[0].Code, "%s", c.Notes[0].Message)
	}
	b.Event.Level = mapName
	if err := b.Keep(); err != nil {
		return err
	}
	if w.Level(mapName).CountValuesOf(e.Collection) > events.MaxCollectionValues {
		c.NoteOverflow()
	}
	Warn(b, "", c.Notes)
	return nil
}

// CollectionChanged folds a collection_changed. A value at its default leaves no record.
func CollectionChanged(w *world.World, level string, e *events.CollectionChanged) error {
	designed, err := w.Manifest.Level(level)
	for _, value := range e.Values {
		record := world.CollectionValue{Seq: w.Seq}
		if value.Type() != "" && !proto.Equal(value, designed.Collection(e.Collection)[value.Name]) {
			record.Value = value
		}
		w.SetCollectionValue(level, world.ParameterID{Collection: e.Collection, Name: value.Name}, record)
	}
	return err
}

// Built folds what a level_built says of collections. Values that play has set since the build began stay.
func Built(w *world.World, level string, e *events.LevelBuilt) {
	if !e.CollectionsReset {
		return
	}
	for _, id := range w.Level(level).Collections.Keys() {
		if w.Level(level).Collections.At(id).Seq < e.Began {
			w.SetCollectionValue(level, id, world.CollectionValue{})
		}
	}
}
