package console

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
)

// maxLabels is more actors' names than a map has room for.
const maxLabels = 2000

// sceneHeading is all of a scene but its points.
type sceneHeading struct {
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
	// Design is the path of its packet, or empty.
	Design string `json:"design"`
	// Levels counts those that the scope had at that moment.
	Levels   int      `json:"levels"`
	Areas    []region `json:"areas"`
	Triggers []region `json:"triggers"`
	Labels   []label  `json:"labels"`
}

// region is an area or a trigger.
type region struct {
	Name   string                  `json:"name"`
	On     bool                    `json:"on"`
	Shapes []asJSON[*events.Shape] `json:"shapes"`
}

type label struct {
	Name string `json:"name"`
	At   point  `json:"at"`
}

// sceneBuilder gathers a scene, level by level.
type sceneBuilder struct {
	heading   sceneHeading
	points    map[markKind][]point
	movedFrom []point
	// hidden has a first and a count for each run of the design's instances to leave out.
	hidden []uint32
	// designed counts the instances of the levels so far.
	designed int
}

// scene answers with what to draw over the design of a map or a level. Its indexes are the hidden runs.
func (c *console) scene(r *http.Request) (reply, error) {
	s, err := c.sightAt(r)
	if err != nil {
		return reply{}, err
	}
	b := sceneBuilder{points: map[markKind][]point{}, heading: sceneHeading{
		Seq: s.world.Seq, Time: time.UnixMicro(s.world.Time).UTC(), Design: s.designPath(), Levels: len(s.levels),
		Areas: []region{}, Triggers: []region{}, Labels: []label{},
	}}
	for _, level := range s.levels {
		if err := b.add(level); err != nil {
			return reply{}, err
		}
	}
	layers := []layer{{"movedFrom", b.movedFrom}}
	for _, kind := range markKinds {
		layers = append(layers, layer{string(kind), b.points[kind]})
	}
	return packet(b.heading, layers, b.hidden)
}

func (b *sceneBuilder) add(level *shownLevel) error {
	areas, errAreas := level.areas()
	triggers, errTriggers := level.triggers()
	if err := cmp.Or(errAreas, errTriggers); err != nil {
		return err
	}
	b.heading.Areas = append(b.heading.Areas, areas...)
	b.heading.Triggers = append(b.heading.Triggers, triggers...)

	starts := map[*design.Component]int{}
	for _, component := range componentsOf(level.design) {
		starts[component] = b.designed
		b.designed += component.Len()
	}
	return level.markAll(marker{mark: b.mark, hide: func(component *design.Component, first, count int) {
		if start, ok := starts[component]; ok {
			b.hidden = append(b.hidden, uint32(start+first), uint32(count))
		}
	}})
}

func (b *sceneBuilder) mark(m mark) {
	b.points[m.kind] = append(b.points[m.kind], pointOf(m.at[:]))
	if m.kind == movedInstance {
		b.movedFrom = append(b.movedFrom, pointOf(m.key.At[:]))
	}
	if m.isActor() && len(b.heading.Labels) < maxLabels {
		b.heading.Labels = append(b.heading.Labels, label{m.table.Actor, pointOf(m.at[:])})
	}
}

func newRegion(name string, on bool, shapes []*events.Shape) region {
	r := region{name, on, make([]asJSON[*events.Shape], len(shapes))}
	for i, shape := range shapes {
		r.Shapes[i].message = shape
	}
	return r
}

func (l *shownLevel) areas() ([]region, error) {
	areas, err := l.world.AreasOf(l.name)
	regions := []region{}
	for _, area := range areas {
		regions = append(regions, newRegion(area.Described.Name, area.IsOn(), area.Described.Shapes))
	}
	return regions, err
}

func (l *shownLevel) triggers() ([]region, error) {
	var names []string
	if l.design != nil {
		for _, trigger := range l.design.Triggers {
			names = append(names, trigger.Name)
		}
	}
	for name := range l.world.Level(l.name).Triggers.All() {
		names = append(names, string(name))
	}
	slices.Sort(names)
	regions := []region{}
	for _, name := range slices.Compact(names) {
		trigger, err := l.world.FindTrigger(l.name, name)
		if err != nil {
			return nil, err
		} else if trigger.Given == nil {
			continue
		}
		carrier, err := l.world.FindActor(l.name, trigger.Given.Actor)
		if err != nil {
			return nil, err
		}
		shapes := slices.Clip(trigger.Given.Shapes)
		if at := carrier.At(); trigger.Radius() > 0 && len(at) > 0 {
			shapes = append(shapes, &events.Shape{Kind: &events.Shape_Sphere{Sphere: &events.Sphere{Center: at, Radius: trigger.Radius()}}})
		}
		regions = append(regions, newRegion(name, trigger.IsOn(), shapes))
	}
	return regions, nil
}
