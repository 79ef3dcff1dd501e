package search

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// maxPlantCells bounds the ground over which one story follows its plants.
const maxPlantCells = 1024

// Plant is an instance that play has added.
type Plant struct {
	*Account
	// Origin is its identity, which no update or move alters.
	Origin uint64
	// Address is where it was met. After [Teller.Plants] it is where it stands or, if it is gone, where it was last.
	records.Address
	// Record is set by [Teller.Plants], for one that stands.
	Record world.Record

	// seen is the seq that gave it the address.
	seen uint64
}

func originOf(hit Hit, touch kinds.Touch) uint64 { return cmp.Or(touch.Origin, hit.Seq) }

// PlantsAt lists up to so many plants that have been within a reach of an address's place, the latest first.
func (t *Teller) PlantsAt(near records.Address, reach float64, most int) (list []*Plant, err error) {
	err = t.scanAround(near, reach, func(hit Hit, touch kinds.Touch, today records.Address) bool {
		origin := originOf(hit, touch)
		if !touch.Added || slices.ContainsFunc(list, func(p *Plant) bool { return p.Origin == origin }) {
			return false
		}
		for _, a := range placesOf(hit, touch, today) {
			if a.At.DistanceSquared(*near.At) <= reach*reach {
				list = append(list, &Plant{Origin: origin, Address: a})
				break
			}
		}
		return len(list) == most
	})
	return list, err
}

// PlantNamed returns the last plant of a component to have had a uid (I15), or nil.
func (t *Teller) PlantNamed(component records.Address, uid string) (plant *Plant, err error) {
	search, err := t.searchFor(&events.Selection{
		Levels: []string{component.Level}, Actors: []string{component.Name}, Components: []string{component.Component},
	})
	if err != nil {
		return nil, err
	}
	err = t.scan(search, func(hit Hit, touch kinds.Touch) bool {
		if uidOf(hit.Fact) == uid {
			component.At = new(geom.At(touch.At))
			plant = &Plant{Origin: originOf(hit, touch), Address: component}
		}
		return plant != nil
	})
	return plant, err
}

func uidOf(fact *events.Event) string {
	return cmp.Or(
		fact.GetInstanceAdded().GetUid(),
		fact.GetInstanceChanged().GetUid(),
		fact.GetInstanceRemoved().GetUid(),
	)
}

type cell struct{ x, y int64 }

// trail follows plants from place to place. It goes by their origins, and needs places only to ask the index.
// Each round reads the cells that the last one has seen them come from, or go to.
type trail struct {
	*Teller
	plants map[uint64]*Plant
	read   map[cell]bool
	next   []*events.Shape
}

// Plants tells of some plants, wherever they have been moved from and to, and finds their records.
func (t *Teller) Plants(list []*Plant) error {
	tr := trail{Teller: t, plants: map[uint64]*Plant{}, read: map[cell]bool{}}
	for _, plant := range list {
		tr.plants[plant.Origin] = plant
		tr.visit(plant, *plant.At)
		tr.lookFor(plant, plant.Address)
	}
	for len(tr.next) > 0 {
		search, err := t.searchAsLogged(&events.Selection{Shapes: tr.next})
		if err != nil {
			return err
		}
		tr.next = nil
		if err := t.scan(search, tr.meet); err != nil {
			return err
		}
	}
	for _, plant := range list {
		if _, err := t.anchor(plant.Account, plant.Record.Seq, false); err != nil {
			return err
		}
	}
	return t.err
}

func (tr *trail) visit(plant *Plant, at geom.Vec) {
	c := cell{cellOf(at[0]), cellOf(at[1])}
	if tr.read[c] {
		return
	}
	if len(tr.read) == maxPlantCells {
		plant.Cut = true
		return
	}
	tr.read[c] = true
	const half = cellSide / 2
	column := &events.Box{
		Center: []float64{float64(c.x)*cellSide + half, float64(c.y)*cellSide + half, 0},
		Extent: []float64{half, half, events.MaxCoordinate},
	}
	tr.next = append(tr.next, &events.Shape{Kind: &events.Shape_Box{Box: column}})
}

func (tr *trail) meet(hit Hit, touch kinds.Touch) (enough bool) {
	plant := tr.plants[originOf(hit, touch)]
	if plant == nil || !touch.Added {
		return false
	}
	plant.addTouch(hit, touch)
	tr.fail(tr.readRoutes([]string{plant.Name}))
	for _, a := range placesOf(hit, touch, addressOf(hit.Fact.Level, touch)) {
		tr.visit(plant, *a.At)
		today := tr.addresses(a, hit.Seq, false)
		if hit.Seq > plant.seen && plant.Record.Seq == 0 {
			plant.seen = hit.Seq
			plant.Address = today[0]
		}
		for _, candidate := range today {
			tr.lookFor(plant, candidate)
		}
	}
	return tr.err != nil
}

// lookFor gives a plant its record if that is in an address's place, under any nth.
func (t *Teller) lookFor(plant *Plant, a records.Address) {
	if plant.Record.Seq != 0 {
		return
	}
	level := t.w.Level(a.Level)
	for _, id := range level.TableIDs(a.Name, "") {
		for key, record := range world.Within(level.Tables.At(id).Records(world.Added), a.At.Bounds()) {
			if record.Details().Origin == plant.Origin {
				a.Component = id.Component
				a.Mesh = id.Mesh
				a.Nth = key.Nth
				plant.Address = a
				plant.Record = record
			}
		}
	}
}
