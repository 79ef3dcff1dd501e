package rows

import (
	"cmp"
	"iter"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// component is one of an actor's, as a load would give it.
type component struct {
	name, mesh string
	// basis has the designed instances. It is nil for a component that play added.
	basis *design.Component
	// table is nil if no record applies.
	table *world.Table
	owner world.LiveActor
}

// componentsOf lists an actor's designed components, and then those that play has added.
func (p *statePage) componentsOf(actor world.LiveActor) ([]component, error) {
	var list []component
	for _, designed := range actor.Design.Components {
		list = append(list, component{name: designed.Name, mesh: designed.Mesh, basis: designed, owner: actor})
	}
	if !actor.Stands() {
		return list, nil
	}
	numbers := make(map[string]int, len(list))
	for i, c := range list {
		numbers[c.name] = i
	}
	level := p.World.Level(p.level)
	for _, id := range level.TableIDs(actor.Name, "") {
		table := level.Tables.At(id)
		binding, err := p.World.Bind(p.level, id.Actor, id.Component)
		if err != nil {
			return nil, err
		}
		if binding.Status(id, table) != world.Applies {
			continue
		}
		c := component{name: id.Component, mesh: id.Mesh, table: table, owner: actor}
		if c.basis, err = binding.BasisOf(table, p.Designs); err != nil {
			return nil, err
		}
		if number, isDesigned := numbers[c.name]; isDesigned {
			list[number] = c
		} else {
			list = append(list, c)
		}
	}
	return list, nil
}

func (c component) designedLen() int {
	if c.basis == nil {
		return 0
	}
	return c.basis.Len()
}

func (c component) len() int { return c.designedLen() + c.table.Records(world.Added).Len() }

// rows yields all but the first few: those of the designed instances, and then those of the added ones.
func (c component) rows(skip int) iter.Seq[*events.StateRow] {
	return func(yield func(*events.StateRow) bool) {
		for i := max(skip, 0); i < c.designedLen(); i++ {
			if !yield(c.designedRow(c.basis.Key(i))) {
				return
			}
		}
		for key, record := range c.table.Records(world.Added).Skip(max(skip-c.designedLen(), 0)) {
			if !yield(c.row(added, key, record)) {
				return
			}
		}
	}
}

func (c component) designedRow(found design.Found) *events.StateRow {
	key := world.KeyOf(found.At, found.Nth)
	record, hasRecord := c.table.Records(world.Designed).Get(key)
	switch {
	case !c.owner.Stands():
		return c.row(removed, key, world.Record{Seq: c.owner.Record.Seq})
	case record.Removed:
		return c.row(removed, key, record)
	case c.owner.State().GetSpawned(): // Its design is the actor's own, and not the level's.
		record.Seq = cmp.Or(record.Seq, c.owner.Record.Origin, c.owner.Record.Seq)
		return c.row(added, key, record)
	case hasRecord:
		return c.row(changed, key, record)
	default:
		return c.row(asDesigned, key, record)
	}
}

func (c component) row(status string, key world.Key, record world.Record) *events.StateRow {
	row := &events.StateRow{Kind: "instance", Status: status, Component: c.name, Mesh: c.mesh, ChangedSeq: record.Seq}
	setPlace(row, key.At.Slice())
	if key.Nth == 0 && record.Detail == nil && !record.Timed {
		return row
	}
	detail := record.Details()
	looks := detail.Looks()
	rest := &events.InstanceState{
		Nth: key.Nth, Id: looks.ID, Uid: detail.UID, Values: detail.Values,
		Rotation: looks.Rotation, Scale: looks.Scale, Custom: looks.Custom, Animation: looks.Animation,
	}
	if record.Timed {
		rest.RemovedAt = &record.RemovedAt
	}
	if len(looks.To) > 0 && !record.Removed {
		rest.At = key.At.Slice()
		setPlace(row, looks.To)
	}
	row.Detail = stateDetail(rest)
	return row
}
