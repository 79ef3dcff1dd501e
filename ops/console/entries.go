package console

import (
	"cmp"
	"iter"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
)

// entry is one record of a state.
type entry struct {
	entryID
	// standing is for an instance: the list of its component that it is in.
	standing string
	message  codec.Message
}

// entryID pairs the records of one thing in two states.
type entryID struct {
	level string
	kind  string
	// table names an instance's or a component's. Its Actor is also the name of any other thing.
	table world.TableID
	key   world.Key
	list  world.List
}

func (a entryID) compare(b entryID) int {
	return cmp.Or(
		cmp.Compare(a.level, b.level),
		a.table.Compare(b.table),
		cmp.Compare(a.kind, b.kind),
		cmp.Compare(a.list, b.list),
		a.key.Compare(b.key),
	)
}

func named(level, kind, name string, message codec.Message) entry {
	return entry{entryID: entryID{level: level, kind: kind, table: world.TableID{Actor: name}}, message: message}
}

// entriesOf lists the records of a state that was asked for with_design, or of a page of one.
func entriesOf(state *events.State) []entry {
	var list []entry
	for _, record := range state.GameRecords {
		list = append(list, named("", "game record", record.Key, record))
	}
	for _, level := range state.Levels {
		list = appendLevel(list, level)
	}
	for _, player := range state.Players {
		list = append(list, named("", "player", player.Player, player))
	}
	return list
}

func appendLevel(list []entry, level *events.LevelState) []entry {
	name := level.Level
	for _, actor := range level.Actors {
		list = append(list, named(name, "actor", actor.Actor, actor))
	}
	for _, area := range level.Areas {
		list = append(list, named(name, "area", area.Name, area))
	}
	for _, reset := range level.ResetAreas {
		list = append(list, named(name, "area reset", cmp.Or(reset.Level, name)+" / "+reset.Name, reset))
	}
	for _, trigger := range level.Triggers {
		list = append(list, named(name, "trigger", trigger.Trigger, trigger))
	}
	for _, value := range level.Collections {
		parameter := named(name, "parameter", value.Collection, value)
		parameter.table.Component = value.Value.GetName()
		list = append(list, parameter)
	}
	for _, component := range level.Components {
		list = appendComponent(list, name, component)
	}
	return list
}

func appendComponent(list []entry, level string, c *events.ComponentState) []entry {
	table := world.TableID{Actor: c.Actor, Component: c.Component, Mesh: c.Mesh}
	if c.AddedInPlay {
		heading := &events.ComponentState{Mesh: c.Mesh, AddedInPlay: true, CustomCount: c.CustomCount}
		list = append(list, entry{entryID{level: level, kind: "component", table: table}, "added", heading})
	}
	add := func(standing string, instances []*events.InstanceState) {
		for _, instance := range instances {
			id := entryID{level: level, kind: "instance", table: table, key: world.KeyOf(geom.At(instance.At), instance.Nth)}
			id.list = world.ListOf(instance.Added || standing == "added", standing == "unmatched")
			list = append(list, entry{id, standing, instance})
		}
	}
	add("removed", c.Removed)
	add("changed", c.Changed)
	add("added", c.Added)
	add("unmatched", c.Unmatched)
	// A whole list also has the instances that are as designed, and lacks those that are removed.
	for _, instance := range c.Instances {
		if instance.Added {
			add("added", []*events.InstanceState{instance})
		} else if instance.Design != nil {
			add("changed", []*events.InstanceState{instance})
		}
	}
	return list
}

func hasWholeList(state *events.State) bool {
	return slices.ContainsFunc(state.Levels, func(level *events.LevelState) bool {
		return slices.ContainsFunc(level.Components, (*events.ComponentState).GetWholeList)
	})
}

// removalsFromLists yields what a state can't tell: the design instances that its whole lists lack (I8).
func removalsFromLists(w *world.World) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		for name, level := range w.Levels.All() {
			for id, table := range level.Tables.All() {
				binding, err := w.Bind(string(name), id.Actor, id.Component)
				if err != nil {
					yield(entry{}, err)
					return
				}
				if !table.Whole || binding.Status(id, table) != world.Applies {
					continue
				}
				for key, record := range table.Records(world.Designed).All() {
					removal := entryID{level: string(name), kind: "instance", table: id, key: key, list: world.Designed}
					if record.Removed && !yield(entry{removal, "removed", &events.InstanceState{At: key.At.Slice()}}, nil) {
						return
					}
				}
			}
		}
	}
}
