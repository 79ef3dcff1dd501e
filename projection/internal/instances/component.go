package instances

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/world"
	"github.com/coppice/coppice/projection/internal/turn"
)

// AddComponent decides a component_added (I9).
func AddComponent(t *turn.Turn, e *events.ComponentAdded) error {
	binding, err := t.World.Bind(t.Event.Level, e.Actor, e.Component)
	if err != nil {
		return err
	}
	_, table := tableWithoutDesign(t.World.Level(t.Event.Level), e.Actor, e.Component)
	if binding.Design != nil || table != nil && table.InPlay {
		return t.Skip(events.ComponentExists, "%s/%s exists already; make a component only if the loaded state lacks it", e.Actor, e.Component)
	}
	if code, why := binding.Untracked(e.Mesh, true); code != "" {
		return t.Skip(code, "%s/%s doesn't save: %s", e.Actor, e.Component, why)
	}
	return t.Keep()
}

// ComponentAdded folds a component_added. What was kept for a designed
// component of the same name and mesh gives way, but for added instances.
func (s Site) ComponentAdded(e *events.ComponentAdded) {
	s.World.EditTable(s.Level, world.TableID{Actor: e.Actor, Component: e.Component, Mesh: e.Mesh}, func(table *world.Table) {
		for key, record := range table.Records(world.Designed).All() {
			table.Put(world.Unmatched, key, record)
		}
		table.Clear(world.Designed)
		table.Basis, table.Whole, table.InPlay = world.Basis{CustomCount: int(e.CustomCount)}, true, true
	})
}

// RemoveComponent decides a component_removed. Its instances are removed first, so that each has its own history.
func RemoveComponent(t *turn.Turn, e *events.ComponentRemoved) error {
	if _, table := tableWithoutDesign(t.World.Level(t.Event.Level), e.Actor, e.Component); table == nil || !table.InPlay {
		return t.Skip(events.ComponentNotFound, "%s/%s is no component added in play; to empty a designed one, send instances_cleared", e.Actor, e.Component)
	}
	var c component
	if ok, err := c.open(t, e.Actor, e.Component); !ok {
		return err
	}
	if err := c.removeAll(t, c.allStanding()); err != nil {
		return err
	}
	return t.Keep()
}

// ComponentRemoved folds a component_removed.
func (s Site) ComponentRemoved(e *events.ComponentRemoved) {
	if id, table := tableWithoutDesign(s.World.Level(s.Level), e.Actor, e.Component); table != nil {
		s.World.SetTable(s.Level, id, nil)
	}
}

// Clear decides an instances_cleared (I3).
func Clear(t *turn.Turn, e *events.InstancesCleared) error {
	var c component
	if ok, err := c.open(t, e.Actor, e.Component); !ok {
		return err
	}
	if c.missing() {
		return skipMissing(t, &c)
	}
	standing, growth := c.allStanding(), 0
	for i := range standing {
		if growth += c.growthByRemoving(&standing[i]); standing[i].list == world.Added {
			growth--
		}
	}
	if !c.admits(t, growth) {
		return nil
	}
	return c.removeAll(t, standing)
}

func skipMissing(t *turn.Turn, c *component) error {
	return t.Skip(events.InstancesNotMatched, "the design of %s has no component %s; push the design, or send component_added", t.Event.Level, c.name())
}

// allStanding lists the instances that the component has now, the added ones first.
func (c *component) allStanding() []target {
	standing := make([]target, 0, c.standing())
	for key, record := range c.table.Records(world.Added).All() {
		standing = append(standing, target{list: world.Added, key: key, record: record, recorded: true})
	}
	for instance := range c.designedCount() {
		if found := c.designed(c.basis.Key(instance)); !found.record.Removed {
			standing = append(standing, found)
		}
	}
	return standing
}

func (c *component) designedCount() int {
	if c.basis == nil {
		return 0
	}
	return c.basis.Len()
}

// removeAll logs removals. The design's instances go first: were the last
// record to go before them, a whole list would lose the basis that they belong to.
func (c *component) removeAll(t *turn.Turn, targets []target) error {
	for _, list := range []world.List{world.Designed, world.Added} {
		for i := range targets {
			if targets[i].list != list {
				continue
			}
			removal := &events.InstanceRemoved{Actor: c.id.Actor, Component: c.id.Component, Added: list == world.Added}
			c.completeRemoval(t, &targets[i], removal)
			fact := t.Derive()
			fact.Body = &events.Event_InstanceRemoved{InstanceRemoved: removal}
			if err := t.Log(fact); err != nil {
				return err
			}
		}
	}
	return nil
}
