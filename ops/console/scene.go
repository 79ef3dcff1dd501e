package console

import (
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
	// Design is the hash of the level's, or empty.
	Design   string   `json:"design"`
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

// levels answers with the names of the levels that have a design or a difference.
func (c *console) levels(r *http.Request) (reply, error) {
	w, err := c.worldAt(r)
	if err != nil {
		return reply{}, err
	}
	names := append([]string{}, w.Manifest.Levels()...)
	for name := range w.Levels.All() {
		names = append(names, string(name))
	}
	slices.Sort(names)
	return jsonReply(slices.Compact(names))
}

// scene answers with what to draw over a level's design. Its indexes are runs,
// each a first and a count, of the design's instances to leave out.
func (c *console) scene(r *http.Request) (reply, error) {
	level, err := c.levelAt(r)
	if err != nil {
		return reply{}, err
	}
	heading := sceneHeading{
		Seq: level.world.Seq, Time: time.UnixMicro(level.world.Time).UTC(),
		Design: level.world.Manifest.DesignHash(level.name).String(), Labels: []label{},
	}
	if heading.Areas, err = level.areas(); err != nil {
		return reply{}, err
	}
	if heading.Triggers, err = level.triggers(); err != nil {
		return reply{}, err
	}

	starts, total := map[*design.Component]int{}, 0
	for _, component := range componentsOf(level.design) {
		starts[component], total = total, total+component.Len()
	}
	points, movedFrom, hidden := map[markKind][]point{}, []point(nil), []uint32(nil)
	err = level.markAll(marker{
		mark: func(m mark) {
			points[m.kind] = append(points[m.kind], pointOf(m.at[:]))
			if m.kind == movedInstance {
				movedFrom = append(movedFrom, pointOf(m.key.At[:]))
			}
			if m.component == "" && len(heading.Labels) < maxLabels {
				heading.Labels = append(heading.Labels, label{m.actor, pointOf(m.at[:])})
			}
		},
		hide: func(component *design.Component, first, count int) {
			if start, ok := starts[component]; ok {
				hidden = append(hidden, uint32(start+first), uint32(count))
			}
		},
	})
	if err != nil {
		return reply{}, err
	}
	layers := []layer{{"movedFrom", movedFrom}}
	for _, kind := range markKinds {
		layers = append(layers, layer{string(kind), points[kind]})
	}
	return packet(heading, layers, hidden)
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
