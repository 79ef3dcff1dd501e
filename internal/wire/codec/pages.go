package codec

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
)

// designPageBytes leaves room in a request for the entry that overfills a page.
// Changing it changes the hash of every large design that is pushed again.
const designPageBytes = 512 << 10

// DesignPages cuts d into pages, which share memory with it. Equal designs give equal pages.
func DesignPages(d *events.Design) []*events.Design {
	if d.SizeVT() <= designPageBytes {
		return []*events.Design{d}
	}
	c := cutter{pages: []*events.Design{without(d, "actors", "areas", "triggers", "collections")}}
	c.used = c.pages[0].SizeVT()
	for _, actor := range d.Actors {
		c.addActor(actor)
	}
	for _, area := range d.Areas {
		page := c.room(area.SizeVT())
		page.Areas = append(page.Areas, area)
	}
	for _, trigger := range d.Triggers {
		page := c.room(trigger.SizeVT())
		page.Triggers = append(page.Triggers, trigger)
	}
	for _, collection := range d.Collections {
		page := c.room(collection.SizeVT())
		page.Collections = append(page.Collections, collection)
	}
	return c.pages
}

type cutter struct {
	pages []*events.Design
	used  int
	// The last page's copies of what is being cut, or nil if it has none yet.
	actor     *events.Actor
	component *events.Component
}

// room returns the page to put size more bytes on.
func (c *cutter) room(size int) *events.Design {
	const framing = 4
	if c.used > 0 && c.used+size > designPageBytes {
		c.pages = append(c.pages, new(events.Design))
		c.used, c.actor, c.component = 0, nil, nil
	}
	c.used += size + framing
	return c.pages[len(c.pages)-1]
}

func (c *cutter) addActor(actor *events.Actor) {
	head := without(actor, "components")
	page := c.room(head.SizeVT())
	page.Actors, c.actor = append(page.Actors, head), head
	for _, component := range actor.Components {
		c.component = nil
		c.resume(c.room(without(component, "instances").SizeVT()), actor, component)
		for _, instance := range component.Instances {
			c.resume(c.room(instance.SizeVT()), actor, component)
			c.component.Instances = append(c.component.Instances, instance)
		}
	}
}

// resume makes sure that page holds the actor and the component.
func (c *cutter) resume(page *events.Design, actor *events.Actor, component *events.Component) {
	if c.actor == nil {
		c.actor = &events.Actor{Name: actor.Name}
		page.Actors = append(page.Actors, c.actor)
	}
	if c.component == nil {
		c.component = without(component, "instances")
		c.actor.Components = append(c.actor.Components, c.component)
	}
}

// without returns a shallow copy of m that lacks some fields.
func without[M proto.Message](m M, fields ...protoreflect.Name) M {
	shallow := m.ProtoReflect().New()
	for descriptor, value := range m.ProtoReflect().Range {
		if !slices.Contains(fields, descriptor.Name()) {
			shallow.Set(descriptor, value)
		}
	}
	copied, _ := shallow.Interface().(M)
	return copied
}

// JoinDesign is the reverse of [DesignPages]. It takes the pages over. An actor is
// described by the first page that names it; later ones add only components.
func JoinDesign(pages []*events.Design) (*events.Design, error) {
	whole := new(events.Design)
	actors := map[string]*events.Actor{}
	components := map[[2]string]*events.Component{}
	for _, page := range pages {
		for _, actor := range page.Actors {
			more := actor.Components
			if actors[actor.Name] == nil {
				actor.Components = nil
				actors[actor.Name], whole.Actors = actor, append(whole.Actors, actor)
			}
			for _, component := range more {
				name := [2]string{actor.Name, component.Name}
				switch first := components[name]; {
				case first == nil:
					components[name] = component
					actors[actor.Name].Components = append(actors[actor.Name].Components, component)
				case first.Mesh != component.Mesh:
					return nil, fmt.Errorf("component %q of actor %q shows both %q and %q; a component has one mesh",
						component.Name, actor.Name, first.Mesh, component.Mesh)
				default:
					first.Instances = append(first.Instances, component.Instances...)
				}
			}
		}
		proto.Merge(whole, without(page, "actors"))
	}
	return whole, nil
}

// CountInstances counts the instances of all of a design's components.
func CountInstances(d *events.Design) int {
	n := 0
	for _, actor := range d.Actors {
		for _, component := range actor.Components {
			n += len(component.Instances)
		}
	}
	return n
}
