package design

import (
	"github.com/coppice/coppice/events"
)

// Level is one level's design. The methods of a nil Level find nothing.
type Level struct {
	Hash   Hash
	Map    string
	Actors []*Actor
	Areas  []*events.Area

	actors map[string]*Actor
	areas  map[string]*events.Area
}

// Actor is a designed actor.
type Actor struct {
	// Described is the actor as the design gives it, less its components.
	Described  *events.Actor
	Components []*Component
	// Design is the hash of the design that holds the actor.
	Design Hash

	components map[string]*Component
}

// NewLevel indexes a checked design, and takes it over.
func NewLevel(hash Hash, from *events.Design) *Level {
	l := &Level{Hash: hash, Map: from.Map, Areas: from.Areas, areas: byName(from.Areas), actors: map[string]*Actor{}}
	for _, described := range from.Actors {
		actor := &Actor{Described: described, Design: hash}
		for _, component := range described.Components {
			if actor.components == nil {
				actor.components = map[string]*Component{}
			}
			actor.components[component.Name] = NewComponent(component)
			actor.Components = append(actor.Components, actor.components[component.Name])
		}
		described.Components = nil
		l.Actors, l.actors[described.Name] = append(l.Actors, actor), actor
	}
	return l
}

func byName[T interface{ GetName() string }](list []T) map[string]T {
	named := make(map[string]T, len(list))
	for _, item := range list {
		named[item.GetName()] = item
	}
	return named
}

// Actor returns the actor of that name, or nil.
func (l *Level) Actor(name string) *Actor {
	if l == nil {
		return nil
	}
	return l.actors[name]
}

// Area returns the area of that name, or nil.
func (l *Level) Area(name string) *events.Area {
	if l == nil {
		return nil
	}
	return l.areas[name]
}

// Component returns the component of that name, or nil. A nil Actor has none.
func (a *Actor) Component(name string) *Component {
	if a == nil {
		return nil
	}
	return a.components[name]
}

// DescribedComponent returns a component of a design that isn't indexed, or nil.
func DescribedComponent(d *events.Design, actorName, name string) *events.Component {
	for _, actor := range d.GetActors() {
		for _, component := range actor.Components {
			if actor.Name == actorName && component.Name == name {
				return component
			}
		}
	}
	return nil
}
