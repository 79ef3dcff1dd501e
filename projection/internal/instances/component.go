package instances

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/actors"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.ComponentAdded, batch.Rule[*events.ComponentAdded]{
		Decide: addComponent,
		Fold:   foldComponentAdded,
	})
	batch.Register(kinds.ComponentRemoved, batch.Rule[*events.ComponentRemoved]{
		Decide: removeComponent,
		Fold:   foldComponentRemoved,
	})
	batch.Register(kinds.InstancesCleared, batch.Rule[*events.InstancesCleared]{Decide: clearComponent})
}

// addComponent decides a component_added (I9).
func addComponent(b *batch.Batch, e *events.ComponentAdded) error {
	if actors.IsAbsent(b, e.Actor) {
		return nil
	}
	binding, err := b.World.Bind(b.Event.Level, e.Actor, e.Component)
	if err != nil {
		return err
	}
	_, table := tableWithoutDesign(b.World.Level(b.Event.Level), e.Actor, e.Component)
	if binding.Design != nil || table != nil && table.InPlay {
		return b.Skip(events.ComponentExists, "%s/%s exists already; make a component only if the loaded state lacks it", e.Actor, e.Component)
	}
	if code, why := binding.Untracked(e.Mesh, true); code != "" {
		return b.Skip(code, "%s/%s doesn't save: %s", e.Actor, e.Component, why)
	}
	return b.Keep()
}

// foldComponentAdded folds a component_added. What was kept for a designed
// component of the same name and mesh gives way, but for added instances.
func foldComponentAdded(f batch.Fact, e *events.ComponentAdded) error {
	f.World.EditTable(f.Level, world.TableID{Actor: e.Actor, Component: e.Component, Mesh: e.Mesh}, func(table *world.Table) {
		for key, record := range table.Records(world.Designed).All() {
			table.Put(world.Unmatched, key, record)
		}
		table.Clear(world.Designed)
		table.Basis, table.Whole, table.InPlay = world.Basis{CustomCount: int(e.CustomCount)}, true, true
	})
	return nil
}

// removeComponent decides a component_removed. Its instances are removed first, so that each has its own history.
func removeComponent(b *batch.Batch, e *events.ComponentRemoved) error {
	if _, table := tableWithoutDesign(b.World.Level(b.Event.Level), e.Actor, e.Component); table == nil || !table.InPlay {
		return b.Skip(events.ComponentNotFound, "%s/%s is no component added in play; to empty a designed one, send instances_cleared", e.Actor, e.Component)
	}
	var c component
	if ok, err := c.open(b, e.Actor, e.Component); !ok {
		return err
	}
	if err := c.removeAll(b, c.allStanding()); err != nil {
		return err
	}
	return b.Keep()
}

// foldComponentRemoved folds a component_removed.
func foldComponentRemoved(f batch.Fact, e *events.ComponentRemoved) error {
	if id, table := tableWithoutDesign(f.World.Level(f.Level), e.Actor, e.Component); table != nil {
		f.World.SetTable(f.Level, id, nil)
	}
	return nil
}

// clearComponent decides an instances_cleared (I3).
func clearComponent(b *batch.Batch, e *events.InstancesCleared) error {
	var c component
	if ok, err := c.open(b, e.Actor, e.Component); !ok {
		return err
	}
	if c.missing() {
		return skipMissing(b, &c)
	}
	standing, growth := c.allStanding(), 0
	for i := range standing {
		if growth += c.growthByRemoving(&standing[i]); standing[i].list == world.Added {
			growth--
		}
	}
	if !c.admits(b, growth) {
		return nil
	}
	return c.removeAll(b, standing)
}

func skipMissing(b *batch.Batch, c *component) error {
	return b.Skip(events.InstancesNotMatched, "the design of %s has no component %s; push the design, or send component_added", b.Event.Level, c.name())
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
func (c *component) removeAll(b *batch.Batch, targets []target) error {
	for _, list := range []world.List{world.Designed, world.Added} {
		for i := range targets {
			if targets[i].list != list {
				continue
			}
			removal := &events.InstanceRemoved{Actor: c.id.Actor, Component: c.id.Component, Added: list == world.Added}
			c.completeRemoval(b, &targets[i], removal)
			fact := b.Derive()
			kinds.InstanceRemoved.In(fact, removal)
			if err := b.Log(fact); err != nil {
				return err
			}
		}
	}
	return nil
}
