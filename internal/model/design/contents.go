package design

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
)

// Contents is a staged design as a component_synced reads it: the instances of each component, in the order sent.
type Contents struct {
	components map[componentName]*events.Component
}

type componentName struct{ actor, component string }

// Contents returns the design with that hash. A batch may name it in every event, and it is decoded only once.
func (l *Library) Contents(hash Hash) (*Contents, error) {
	return l.contents.get(hash, func() (*Contents, error) {
		whole, err := l.Described(hash)
		if err != nil {
			return nil, err
		}
		contents := &Contents{components: map[componentName]*events.Component{}}
		for _, actor := range whole.Actors {
			for _, component := range actor.Components {
				contents.components[componentName{actor.Name, component.Name}] = component
			}
		}
		return contents, nil
	})
}

// Has reports whether the design has a component.
func (c *Contents) Has(actor, component string) bool {
	return c.components[componentName{actor, component}] != nil
}

// Instances returns a new copy of a component's instances.
func (c *Contents) Instances(actor, component string) []*events.Instance {
	return proto.CloneOf(c.components[componentName{actor, component}]).GetInstances()
}
