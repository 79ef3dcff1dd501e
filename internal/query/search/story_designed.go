package search

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Stem is one of the design instances in a place.
type Stem struct {
	*Account
	// Written is the seq of its record, or 0.
	Written uint64
}

// Stack tells of the design instances at an address, by their nth. isPinned is set for those of a whole list that has
// stayed with an older design, and so keep their places (I8).
func (t *Teller) Stack(stack records.Address, isPinned bool, stems map[uint32]Stem) error {
	if err := t.stackThrough(stack, isPinned, t.w.Seq, stems); err != nil {
		return err
	}
	for _, stem := range stems {
		aliases, err := t.anchor(stem.Account, stem.Written, true)
		if err == nil && len(aliases) > 0 && aliases[0].At != nil {
			err = t.stackThrough(aliases[0], false, stem.Written, map[uint32]Stem{aliases[0].Nth: stem})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Teller) stackThrough(stack records.Address, isPinned bool, through uint64, stems map[uint32]Stem) error {
	search, err := t.searchFor(&events.Selection{
		Levels: []string{stack.Level}, Actors: []string{stack.Name}, Components: []string{stack.Component},
		Shapes: []*events.Shape{sphere(*stack.At, 0)},
	})
	if err != nil {
		return err
	}
	search.Through = through
	return t.scan(search, func(hit Hit, touch kinds.Touch) bool {
		stem, isAsked := stems[touch.Nth]
		if !isAsked || touch.Added || len(touch.At) != 3 || touch.Component == "" {
			return false
		}
		stayed := isPinned && geom.At(touch.At) == *stack.At
		isIt := func(a records.Address) bool {
			return t.isOf(a, stack.Thing) && a.Component == stack.Component && (stayed || *a.At == *stack.At)
		}
		if slices.ContainsFunc(t.addresses(addressOf(hit.Fact.Level, touch), hit.Seq, true), isIt) {
			stem.addTouch(hit, touch)
		}
		return len(stems) == 1 && stem.Cut
	})
}

func sphere(center geom.Vec, radius float64) *events.Shape {
	return &events.Shape{Kind: &events.Shape_Sphere{Sphere: &events.Sphere{Center: center.Slice(), Radius: radius}}}
}

// NearestPast returns the instance nearest to an address's place of those that the log names within a reach, whether or
// not it is still there. The address's actor and component may be empty.
func (t *Teller) NearestPast(near records.Address, reach float64) (nearest records.Address, found bool, err error) {
	least := reach * reach
	err = t.scanAround(near, reach, func(hit Hit, touch kinds.Touch, today records.Address) bool {
		if !touch.Added && near.Added {
			return false
		}
		for _, a := range placesOf(hit, touch, today) {
			if distance := a.At.DistanceSquared(*near.At); distance < least || distance == least && !found {
				nearest = a
				least = distance
				found = true
			}
		}
		return found && least == 0
	})
	return nearest, found, err
}

// scanAround is scan for the instances near an address's place. It goes by its actor and component, if it has them.
func (t *Teller) scanAround(
	near records.Address, reach float64, meet func(Hit, kinds.Touch, records.Address) bool,
) error {
	only := &events.Selection{Levels: []string{near.Level}, Shapes: []*events.Shape{sphere(*near.At, reach)}}
	if near.Name != "" {
		only.Actors = []string{near.Name}
	}
	if near.Component != "" {
		only.Components = []string{near.Component}
	}
	search, err := t.searchFor(only)
	if err != nil {
		return err
	}
	return t.scan(search, func(hit Hit, touch kinds.Touch) bool {
		if touch.Component == "" || len(touch.At) != 3 {
			return false
		}
		list := t.addresses(addressOf(hit.Fact.Level, touch), hit.Seq, true)
		here := slices.IndexFunc(list, func(a records.Address) bool { return a.Level == near.Level })
		return meet(hit, touch, list[max(here, 0)])
	})
}

// placesOf lists the keys that an instance has in an event, the last one first. A move gives an added one another.
func placesOf(hit Hit, touch kinds.Touch, today records.Address) []records.Address {
	if !touch.Added || len(touch.To) != 3 {
		return []records.Address{today}
	}
	moved := today
	moved.At = new(geom.At(touch.To))
	moved.Nth = hit.Fact.GetInstanceChanged().GetToNth()
	return []records.Address{moved, today}
}
