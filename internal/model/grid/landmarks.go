package grid

import (
	"iter"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
)

// Thing names an actor, an area or a trigger within a world.
type Thing struct {
	Of          events.Renamed_Value
	Level, Name string
}

// Landmark is a thing of a design, with what tells it from others once it is in another cell.
type Landmark struct {
	Thing
	Class string
	// At is an actor's place, or the middle of the shapes of an area or a trigger. It is nil if there is none.
	At *geom.Vec
}

// LandmarksOf yields a level's.
func LandmarksOf(name string, level *design.Level) iter.Seq[Landmark] {
	return func(yield func(Landmark) bool) {
		for _, actor := range level.Actors {
			described := actor.Described
			thing := Thing{events.Renamed_actor, name, described.Name}
			if !yield(Landmark{thing, described.Class, PlaceOf(described.At)}) {
				return
			}
		}
		for _, area := range level.Areas {
			if !yield(toolLandmark(Thing{events.Renamed_area, name, area.Name}, area, level)) {
				return
			}
		}
		for _, trigger := range level.Triggers {
			if !yield(toolLandmark(Thing{events.Renamed_trigger, name, trigger.Name}, trigger, level)) {
				return
			}
		}
	}
}

// Tool is an area or a trigger.
type Tool interface {
	GetActor() string
	GetShapes() []*events.Shape
}

func toolLandmark(thing Thing, tool Tool, level *design.Level) Landmark {
	mark := Landmark{Thing: thing, At: MiddleOf(tool)}
	carrier := level.Actor(tool.GetActor())
	if mark.At == nil && carrier != nil {
		mark.At = PlaceOf(carrier.Described.At)
	}
	return mark
}

// MiddleOf returns the middle of a tool's shapes, or nil if it has none.
func MiddleOf(tool Tool) *geom.Vec {
	if len(tool.GetShapes()) == 0 {
		return nil
	}
	return new(design.RegionOf(tool.GetShapes()).Bounds().Middle())
}

// PlaceOf returns nil for an empty place.
func PlaceOf(at []float64) *geom.Vec {
	if len(at) == 0 {
		return nil
	}
	return new(geom.At(at))
}

// Landmarks are those of one map in one build.
type Landmarks struct {
	all map[Thing]Landmark
	// byName has keys without a level.
	byName  map[Thing][]Landmark
	byPlace *geom.BoundsTree[Landmark]
}

// NewLandmarks indexes a list. Of two with the same names, it keeps the first.
func NewLandmarks(list []Landmark) *Landmarks {
	l := &Landmarks{all: map[Thing]Landmark{}, byName: map[Thing][]Landmark{}}
	var placed []geom.Bounded[Landmark]
	for _, mark := range list {
		if _, has := l.all[mark.Thing]; has {
			continue
		}
		l.all[mark.Thing] = mark
		l.byName[mark.anywhere()] = append(l.byName[mark.anywhere()], mark)
		if mark.At != nil {
			placed = append(placed, geom.Bounded[Landmark]{Bounds: mark.At.Bounds(), Item: mark})
		}
	}
	l.byPlace = geom.NewBoundsTree(placed)
	return l
}

func (t Thing) anywhere() Thing { return Thing{Of: t.Of, Name: t.Name} }

// Get returns a thing's landmark.
func (l *Landmarks) Get(thing Thing) (Landmark, bool) {
	mark, has := l.all[thing]
	return mark, has
}

// near lists those of a landmark's kind that are in its place.
func (l *Landmarks) near(mark Landmark, reach geom.Reach) []Landmark {
	if mark.At == nil {
		return nil
	}
	var list []Landmark
	for other := range l.byPlace.Overlapping(reach.Around(mark.At.Bounds())) {
		if other.Of == mark.Of && mark.isAt(other, reach) {
			list = append(list, other)
		}
	}
	return list
}

// isAt also holds for two without a place.
func (m Landmark) isAt(o Landmark, reach geom.Reach) bool {
	if m.At == nil || o.At == nil {
		return m.At == o.At
	}
	_, within := reach.Between(*m.At, *o.At)
	return within
}

// Succession tells which thing of one build is which of an earlier one.
type Succession struct{ Before, After *Landmarks }

// Fit says how sure a successor is.
type Fit int

const (
	// Lost has no successor.
	Lost Fit = iota
	// ByName has only its name to go by, or shares its name and its place with others, as each cell's foliage may.
	ByName
	// ByPlace is the one thing in its place.
	ByPlace
)

// Of returns what has become of a thing (U11).
func (s Succession) Of(thing Thing, reach geom.Reach) (Thing, Fit) {
	old, wasDesigned := s.Before.Get(thing)
	own, isDesigned := s.After.Get(thing)
	namesakes := s.After.byName[thing.anywhere()]
	if wasDesigned {
		successor, fit := s.inPlaceOf(old, reach)
		if fit != Lost {
			return successor, fit
		}
	}
	// A name tells nothing if cells had it in common, as they do when each numbers its own chests.
	wasAlone := len(s.Before.byName[thing.anywhere()]) <= 1
	switch {
	case isDesigned && (wasAlone || !wasDesigned || old.isAt(own, reach)):
		return thing, ByName
	case wasAlone && len(namesakes) == 1:
		return namesakes[0].Thing, ByName
	default:
		return thing, Lost
	}
}

// inPlaceOf finds the one thing in an old one's place that has its name or, failing that, is of its class and new there.
func (s Succession) inPlaceOf(old Landmark, reach geom.Reach) (Thing, Fit) {
	var named, alike []Thing
	for _, other := range s.After.near(old, reach) {
		switch {
		case other.Name == old.Name:
			named = append(named, other.Thing)
		case other.Class == old.Class:
			alike = append(alike, other.Thing)
		}
	}
	if len(named) == 1 {
		return named[0], ByPlace
	}
	if len(named) > 1 || len(alike) != 1 {
		return Thing{}, Lost
	}
	for _, neighbour := range s.Before.near(old, reach) {
		if neighbour.Thing != old.Thing && neighbour.Class == old.Class {
			return Thing{}, Lost
		}
	}
	return alike[0], ByPlace
}
