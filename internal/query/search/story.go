package search

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Teller tells one thing's history, newest first, from the log of a frozen world.
type Teller struct {
	*Index
	Name  string
	World *world.World
	Level string
	// Tell gets each event, cut down to the thing, and reports whether it wants more.
	Tell func(Hit) bool

	// route is that of the thing's actor.
	route route
}

// search passes on the hits for which about says so, until it or Tell says that it is enough.
func (t *Teller) search(only *events.Selection, through uint64, about func(Hit, kinds.Touch) bool, enough func() bool) (more bool, err error) {
	if err := t.retrace(only.Actors); err != nil {
		return false, err
	}
	only.Levels = t.route.levels()
	matcher, err := Compile(&events.Filter{Only: only}, t.World)
	if err != nil {
		return false, err
	}
	for hit, err := range t.Hits(&Search{World: t.Name, Matcher: matcher, Through: through, NewestFirst: true}) {
		if err != nil {
			return false, err
		}
		if !t.route.passes(hit.Fact.Level, hit.Seq) || hit.Fact.GetRecordsDropped().GetMoved() {
			continue
		}
		var kept []kinds.Touch
		for touched := range kinds.Touches(hit.Fact) {
			if matcher.Picks(hit.Seq, hit.Fact, touched) && about(hit, touched) {
				kept = append(kept, touched)
				break
			}
		}
		if len(kept) == 0 {
			continue
		}
		kinds.Trim(hit.Fact, func(other kinds.Touch) bool { return sameThing(other, kept[0]) })
		if !t.Tell(hit) {
			return false, nil
		}
		if enough() {
			break
		}
	}
	return true, nil
}

func sameThing(a, b kinds.Touch) bool {
	return a.Actor == b.Actor && a.Component == b.Component && slices.Equal(a.At, b.At) && a.Nth == b.Nth && a.Added == b.Added
}

func never() bool { return false }

func around(key *events.InstanceKey, at geom.Vec, radius float64) *events.Selection {
	return &events.Selection{
		Actors: []string{key.Actor}, Components: []string{key.Component},
		Shapes: []*events.Shape{{Kind: &events.Shape_Sphere{Sphere: &events.Sphere{Center: at.Slice(), Radius: radius}}}},
	}
}

// Actor tells what happened to an actor itself, and not to its instances.
func (t *Teller) Actor(name string) error {
	_, err := t.search(&events.Selection{Actors: []string{name}}, t.World.Seq, func(_ Hit, touched kinds.Touch) bool { return touched.Component == "" }, never)
	return err
}

// Area tells what happened to a reset area itself.
func (t *Teller) Area(name string) error {
	only := &events.Selection{Types: []string{kinds.ToolsReset.Name}}
	for _, kind := range kinds.All {
		if kind.Writes == traits.Writes_area {
			only.Types = append(only.Types, kind.Name)
		}
	}
	isOther := func(entry *events.UndoneTool) bool { return entry.Name != name }
	_, err := t.search(only, t.World.Seq, func(hit Hit, _ kinds.Touch) bool {
		if reset := hit.Fact.GetToolsReset(); reset != nil {
			reset.Areas = slices.DeleteFunc(reset.Areas, isOther)
			reset.Triggers = nil
			return len(reset.Areas) > 0
		}
		body, named := kinds.Body(hit.Fact).(interface{ GetName() string })
		return named && body.GetName() == name
	}, never)
	return err
}

// Designed tells of a design instance, also under the places that it had before
// an update nudged it. basis is nil for a key that matches no design.
func (t *Teller) Designed(key *events.InstanceKey, basis *design.Component, reach geom.Reach) error {
	at := geom.At(key.At)
	_, err := t.search(around(key, at, reach.Distance+reach.Height), t.World.Seq, func(_ Hit, touched kinds.Touch) bool {
		if touched.Added || touched.Nth != key.Nth || len(touched.At) != 3 {
			return false
		}
		found, ok := basis.Find(geom.At(touched.At), touched.Nth, nil, reach)
		return geom.At(touched.At) == at || ok && found.At == at
	}, never)
	return err
}

// Added tells of an added instance, following it back from place to place. origin
// is its identity, or 0 for the last one that had the key.
func (t *Teller) Added(key *events.InstanceKey, origin uint64) error {
	at, through := geom.At(key.At), t.World.Seq
	for moved := true; moved; {
		moved = false
		born := false
		more, err := t.search(around(key, at, 0), through, func(hit Hit, touched kinds.Touch) bool {
			own := touched.Origin
			if own == 0 && hit.Fact.GetInstanceAdded() != nil {
				own = hit.Seq
			}
			if origin == 0 && touched.Added && touched.Nth == key.Nth {
				origin = own
			}
			if !touched.Added || own != origin {
				return false
			}
			if born = hit.Seq == origin; geom.At(touched.At) != at {
				moved, at, through = true, geom.At(touched.At), hit.Seq-1
			}
			return true
		}, func() bool { return moved || born })
		if !more {
			return err
		}
	}
	return nil
}
