package console

import (
	"cmp"
	"math"
	"net/http"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// maxPicked is how many things of each layer a pick lists.
const maxPicked = 50

// thing is an instance or an actor on the map, with the request for its story.
type thing struct {
	Layer markKind `json:"layer"`
	// Name is an instance's mesh, or an actor's own.
	Name  string                       `json:"name"`
	At    point                        `json:"at"`
	Story asJSON[*events.StoryRequest] `json:"story"`
}

// picker gathers the nearest things of each layer, as seen from above.
type picker struct {
	centre  point
	reach   float64
	nearest map[markKind][]thing
}

// pick answers with what lies within reach of x and y. The page chooses, since it knows what it has drawn on top.
func (c *console) pick(r *http.Request) (reply, error) {
	x, errX := numberParameter(r, "x")
	y, errY := numberParameter(r, "y")
	reach, errReach := numberParameter(r, "reach")
	if err := cmp.Or(errX, errY, errReach); err != nil {
		return reply{}, err
	}
	s, err := c.sightAt(r)
	if err != nil {
		return reply{}, err
	}
	p := picker{centre: point{x, y}, reach: reach, nearest: map[markKind][]thing{}}
	for _, level := range s.levels {
		if err := p.search(level); err != nil {
			return reply{}, err
		}
	}
	things := append([]thing{}, p.nearest[designedInstance]...)
	for _, kind := range markKinds {
		things = append(things, p.nearest[kind]...)
	}
	return jsonReply(things)
}

func (p *picker) distanceTo(at point) float64 {
	return math.Hypot(at[0]-p.centre[0], at[1]-p.centre[1])
}

func (p *picker) search(level *shownLevel) error {
	// hidden holds the runs of instances that don't stand as designed, if they may be within reach.
	type run struct {
		component    *design.Component
		first, count int
	}
	hidden := map[run]bool{}
	err := level.markAll(marker{
		mark: func(m mark) { p.consider(level, m) },
		hide: func(component *design.Component, first, count int) {
			if count != 1 || p.distanceTo(pointOf(component.Key(first).At.Slice())) <= p.reach {
				hidden[run{component, first, count}] = true
			}
		},
	})
	if err != nil {
		return err
	}
	column := geom.Around(geom.Vec{p.centre[0], p.centre[1], 0}, geom.Vec{p.reach, p.reach, math.MaxFloat64})
	for actor, component := range componentsOf(level.design) {
		if hidden[run{component, 0, component.Len()}] {
			continue
		}
		table := world.TableID{Actor: actor, Component: component.Name, Mesh: component.Mesh}
		for place := range component.Tree().Within(column) {
			at := component.Place(place)
			first, size := component.Stack(place)
			for nth := range size {
				if !hidden[run{component, first + nth, 1}] {
					p.consider(level, mark{kind: designedInstance, at: at, table: table, key: world.KeyOf(at, uint32(nth))})
				}
			}
		}
	}
	return nil
}

func (p *picker) consider(level *shownLevel, m mark) {
	distance := p.distanceTo(pointOf(m.at[:]))
	if distance > p.reach {
		return
	}
	list := p.nearest[m.kind]
	rank := slices.IndexFunc(list, func(t thing) bool { return p.distanceTo(t.At) > distance })
	if rank < 0 {
		rank = len(list)
	}
	if rank < maxPicked {
		list = slices.Insert(list, rank, level.thingOf(m))
		p.nearest[m.kind] = list[:min(len(list), maxPicked)]
	}
}

func (l *shownLevel) thingOf(m mark) thing {
	story := &events.StoryRequest{Level: l.name, NamedAt: l.world.Seq}
	t := thing{Layer: m.kind, At: pointOf(m.at[:]), Story: asJSON[*events.StoryRequest]{story}}
	if m.isActor() {
		story.Actor = m.table.Actor
		t.Name = m.table.Actor
		return t
	}
	story.Instance = &events.InstanceKey{
		Actor: m.table.Actor, Component: m.table.Component, At: m.key.At.Slice(), Nth: m.key.Nth, Added: m.added,
	}
	t.Name = cmp.Or(m.table.Mesh, m.table.Component)
	return t
}
