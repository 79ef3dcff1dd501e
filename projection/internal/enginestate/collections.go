package enginestate

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.CollectionChanged, batch.Rule[*events.CollectionChanged]{
		Decide: changeCollection,
		Fold:   foldCollectionChange,
	})
}

// changeCollection decides a collection_changed (E11).
func changeCollection(b *batch.Batch, e *events.CollectionChanged) error {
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

// foldCollectionChange folds a collection_changed. A value at its default leaves no record.
func foldCollectionChange(f batch.Fact, e *events.CollectionChanged) error {
	designed, err := f.World.Manifest.Level(f.Level)
	for _, value := range e.Values {
		record := world.CollectionValue{Seq: f.World.Seq}
		if value.Type() != "" && !proto.Equal(value, designed.Collection(e.Collection)[value.Name]) {
			record.Value = value
		}
		f.World.SetCollectionValue(f.Level, world.ParameterID{Collection: e.Collection, Name: value.Name}, record)
	}
	return err
}
