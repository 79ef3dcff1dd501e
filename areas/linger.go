package areas

import (
	"cmp"
	"weak"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// resetAreas drafts the end of the records of the areas that reset. Had a neighbour streamed in first, it would
// have been built under each of them. So each lingers in the levels that it reaches, until their next builds (A11).
func (b *build) resetAreas() error {
	if len(b.endedAreas) == 0 {
		return nil
	}
	designed, err := b.w.Manifest.Level(b.level)
	if err != nil {
		return err
	}
	neighbours, err := b.neighbours()
	if err != nil {
		return err
	}
	for _, name := range b.endedAreas {
		record := b.w.Level(b.level).Area(name)
		reach := design.RegionOf(cmp.Or(record.Placed, designed.Area(name)).GetShapes()).Bounds()
		var lingersIn []string
		for _, neighbour := range neighbours {
			if neighbour.Bounds.Overlaps(reach) {
				lingersIn = append(lingersIn, neighbour.Item)
			}
		}
		b.draft.ResetTool(b.level, decision.AreaTool, name, record.Seq, lingersIn...)
	}
	return nil
}

// neighbours lists the map's other levels that await a build, each with its extent.
func (b *build) neighbours() ([]geom.Bounded[string], error) {
	if b.Kind == world.Cycle { // It builds them all at once.
		return nil, nil
	}
	names, err := b.w.LevelsOfMap(b.mapName, func(name string, _ *world.Level) bool {
		return name != b.level && b.w.AwaitsBuild(name)
	})
	if err != nil {
		return nil, err
	}
	var neighbours []geom.Bounded[string]
	for _, name := range names {
		known := b.atlas.extents[name]
		if level := b.w.Level(name); known.of != weak.Make(level) {
			known = extent{of: weak.Make(level), Bounds: geom.Nowhere()}
			if err := known.measure(b.w, name); err != nil {
				return nil, err
			}
			b.atlas.extents[name] = known
		}
		neighbours = append(neighbours, geom.Bounded[string]{Bounds: known.Bounds, Item: name})
	}
	return neighbours, nil
}

// extent holds every place by which an area could decide about one of a level's records.
type extent struct {
	geom.Bounds
	// of is the state of the level that was measured.
	of weak.Pointer[world.Level]
}

func (e *extent) add(at geom.Vec) { e.Bounds = e.Union(geom.Bounds{Min: at, Max: at}) }

func (e *extent) addShapes(shapes []*events.Shape) {
	if len(shapes) > 0 {
		e.add(design.RegionOf(shapes).Bounds().Middle())
	}
}

func (e *extent) measure(w *world.World, name string) error {
	level := w.Level(name)
	for id, table := range level.Tables.All() {
		e.addRecords(table)
		if !table.Whole {
			continue
		}
		// A whole list loses design instances that have no record.
		binding, err := w.Bind(name, id.Actor, id.Component)
		if err != nil {
			return err
		}
		if binding.Design != nil {
			for _, place := range binding.Design.Tree().Places() {
				e.add(place)
			}
		}
	}
	designed, err := w.Manifest.Level(name)
	if err != nil {
		return err
	}
	e.addActors(level, designed)
	for tool, record := range level.Areas.All() {
		e.addShapes(cmp.Or(record.Placed, designed.Area(string(tool))).GetShapes())
	}
	for tool, record := range level.Triggers.All() {
		e.addShapes(cmp.Or(record.Placed, designed.Trigger(string(tool))).GetShapes())
	}
	return nil
}

func (e *extent) addRecords(table *world.Table) {
	for _, list := range world.Lists {
		for key, record := range table.Records(list).All() {
			e.add(key.At)
			if record.Details().Parts&world.HasTo != 0 {
				e.add(record.Detail.To)
			}
		}
	}
}

// addActors takes in all the design's actors, since a record may reset with a parent or a carrier that has none.
func (e *extent) addActors(level *world.Level, designed *design.Level) {
	for _, record := range level.Actors.All() {
		if record.State.Spawned {
			e.add(geom.At(record.State.At))
		}
	}
	if designed == nil || level.Actors.Len()+level.Areas.Len()+level.Triggers.Len()+level.Tables.Len() == 0 {
		return
	}
	for _, actor := range designed.Actors {
		if at := actor.Described.GetAt(); len(at) > 0 {
			e.add(geom.At(at))
		}
	}
}
