package design

import (
	"iter"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
)

// Level is one level's design. The methods of a nil Level find nothing.
type Level struct {
	Hash     Hash
	Map      string
	Actors   []*Actor
	Areas    []*events.Area
	Triggers []*events.Trigger
	// Bounds may be nil.
	Bounds *events.Bounds

	actors   map[string]*Actor
	areas    map[string]*events.Area
	triggers map[string]*events.Trigger
	attached map[string]Attached
	// collections holds each collection's parameters by name.
	collections map[string]map[string]*events.Parameter
	// placed holds the actors that have a place, as places numbers them.
	placed []*Actor
	places *Stacks
	// placeList, if it was made with the level, is held for as long.
	placeList *PlaceList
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

// Attached names what goes and resets with an actor.
type Attached struct{ Children, Areas, Triggers []string }

// NewLevel indexes a checked design, and takes it over.
func NewLevel(hash Hash, from *events.Design) *Level {
	l := &Level{
		Hash: hash, Map: from.Map, Areas: from.Areas, Triggers: from.Triggers, Bounds: from.Bounds,
		actors: map[string]*Actor{}, areas: byName(from.Areas), triggers: byName(from.Triggers),
	}
	for _, described := range from.Actors {
		actor := newActor(hash, described)
		l.Actors, l.actors[described.Name] = append(l.Actors, actor), actor
	}
	l.collections = make(map[string]map[string]*events.Parameter, len(from.Collections))
	for _, collection := range from.Collections {
		l.collections[collection.Name] = byName(collection.Parameters)
	}
	l.indexPlaces()
	l.indexAttachments()
	return l
}

func newActor(hash Hash, described *events.Actor) *Actor {
	actor := &Actor{Described: described, Design: hash}
	for _, component := range described.Components {
		if actor.components == nil {
			actor.components = map[string]*Component{}
		}
		actor.components[component.Name] = NewComponent(component)
		actor.Components = append(actor.Components, actor.components[component.Name])
	}
	described.Components = nil
	return actor
}

func (l *Level) indexPlaces() {
	var actors []*Actor
	var places []geom.Vec
	for _, actor := range l.Actors {
		if at := actor.Described.At; len(at) > 0 {
			actors, places = append(actors, actor), append(places, geom.At(at))
		}
	}
	var numbers []uint32
	l.places, numbers = NewStacks(places)
	l.placed = make([]*Actor, len(actors))
	for i, actor := range actors {
		l.placed[numbers[i]] = actor
	}
}

func (l *Level) indexAttachments() {
	l.attached = map[string]Attached{}
	attach := func(owner string, add func(*Attached)) {
		if owner != "" {
			attached := l.attached[owner]
			add(&attached)
			l.attached[owner] = attached
		}
	}
	for _, actor := range l.Actors {
		attach(actor.Described.Parent, func(a *Attached) { a.Children = append(a.Children, actor.Described.Name) })
	}
	for _, area := range l.Areas {
		attach(area.Actor, func(a *Attached) { a.Areas = append(a.Areas, area.Name) })
	}
	for _, trigger := range l.Triggers {
		attach(trigger.Actor, func(a *Attached) { a.Triggers = append(a.Triggers, trigger.Name) })
	}
}

func byName[T interface{ GetName() string }](list []T) map[string]T {
	named := make(map[string]T, len(list))
	for _, item := range list {
		named[item.GetName()] = item
	}
	return named
}

var noLevel = NewLevel(Hash{}, new(events.Design))

func (l *Level) orEmpty() *Level {
	if l == nil {
		return noLevel
	}
	return l
}

// Actor returns the actor of that name, or nil.
func (l *Level) Actor(name string) *Actor { return l.orEmpty().actors[name] }

// Area returns the area of that name, or nil.
func (l *Level) Area(name string) *events.Area { return l.orEmpty().areas[name] }

// Trigger returns the trigger of that name, or nil.
func (l *Level) Trigger(name string) *events.Trigger { return l.orEmpty().triggers[name] }

// Collection returns the defaults of a parameter collection by name, or nil. The caller must not change them.
func (l *Level) Collection(name string) map[string]*events.Parameter {
	return l.orEmpty().collections[name]
}

// AttachedTo returns what the design attaches to an actor. The caller must not change it.
func (l *Level) AttachedTo(actor string) Attached { return l.orEmpty().attached[actor] }

// ActorsWithin yields the actors whose design places are inside b.
func (l *Level) ActorsWithin(b geom.Bounds) iter.Seq[*Actor] {
	l = l.orEmpty()
	return func(yield func(*Actor) bool) {
		for place := range l.places.Tree().Within(b) {
			first, size := l.places.Stack(place)
			for _, actor := range l.placed[first : first+size] {
				if !yield(actor) {
					return
				}
			}
		}
	}
}

// Component returns the component of that name, or nil. A nil Actor has none.
func (a *Actor) Component(name string) *Component {
	if a == nil {
		return nil
	}
	return a.components[name]
}

// SpawnedAs returns the design of an actor spawned in play, which shares a's
// components and settings. a is nil for one that brought no design.
func (a *Actor) SpawnedAs(state *events.ActorState) *Actor {
	spawned := Actor{Described: new(events.Actor)}
	if a != nil {
		spawned = *a
		spawned.Described = proto.CloneOf(a.Described)
	}
	d := spawned.Described
	d.Name = state.Actor
	d.Class = state.Class
	d.BaseClasses = append(d.BaseClasses, state.BaseClasses...)
	d.Tags = state.Tags
	d.At, d.Rotation, d.Scale, d.Values, d.Parent = nil, nil, nil, nil, ""
	return &spawned
}

// Reclassed returns a spawned actor's design once its state has other names for its classes, as many as before.
func (a *Actor) Reclassed(state *events.ActorState) *Actor {
	renamed := *a
	renamed.Described = proto.CloneOf(a.Described)
	renamed.Described.Class = state.Class
	bases := renamed.Described.BaseClasses
	copy(bases[len(bases)-len(state.BaseClasses):], state.BaseClasses)
	return &renamed
}
