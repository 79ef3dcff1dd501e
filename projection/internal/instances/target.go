// Package instances decides and folds what play does to instanced meshes (I1 to I13).
package instances

import (
	"fmt"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/actors"
	"github.com/coppice/coppice/projection/internal/batch"
)

// component is the component that an event names, as it stands before the event.
type component struct {
	world.Binding
	id world.TableID
	// table is nil if the component has no records yet.
	table *world.Table
	// basis is nil if the component has no design.
	basis *design.Component
}

// open finds a component. It reports false, with the issue given, if the component doesn't save.
func (c *component) open(b *batch.Batch, actor, name string) (ok bool, err error) {
	if actors.IsAbsent(b, actor) {
		return false, nil
	}
	if c.Binding, err = b.World.Bind(b.Event.Level, actor, name); err != nil {
		return false, err
	}
	level := b.World.Level(b.Event.Level)
	// A trade must not draw on a cart that has moved on or expired, as it would with an unmatched record (W1).
	if b.Atomic && c.Actor == nil && b.World.Manifest.DesignHash(b.Event.Level) != (design.Hash{}) {
		const format = "%s has no actor %q, designed or spawned; it may have moved or be gone, so grant nothing for it"
		return false, b.Skip(events.ActorNotFound, format, b.Event.Level, actor)
	}
	c.id = world.TableID{Actor: actor, Component: name}
	if c.Design != nil {
		c.id.Mesh = c.Design.Mesh
		c.table = level.Tables.At(c.id)
	} else {
		c.id, c.table = tableWithoutDesign(level, actor, name)
	}
	if code, why := c.Untracked(c.id.Mesh, c.inPlay()); code != "" {
		return false, b.Skip(code, "%s doesn't save: %s", c.name(), why)
	}
	c.basis, err = c.BasisOf(c.table, b.Source.Designs())
	return err == nil, err
}

// tableWithoutDesign picks the table of a component added in play, or else the one last written.
func tableWithoutDesign(level *world.Level, actor, name string) (world.TableID, *world.Table) {
	picked := world.TableID{Actor: actor, Component: name}
	var best *world.Table
	for id, table := range level.TablesOf(actor, name) {
		if best == nil || table.InPlay || !best.InPlay && table.Written > best.Written {
			picked, best = id, table
		}
	}
	return picked, best
}

func (c *component) name() string { return c.id.Actor + "/" + c.id.Component }

func (c *component) inPlay() bool { return c.table != nil && c.table.InPlay }

// missing reports whether neither the design nor play has made the component.
func (c *component) missing() bool { return c.Design == nil && !c.inPlay() }

func (c *component) whole() bool {
	if c.table != nil {
		return c.table.Whole
	}
	return c.Design != nil && c.Settings.Mode() == events.Mode_whole_list
}

// standing counts the instances that the component has now.
func (c *component) standing() int {
	counts := c.table.Counts()
	if c.basis == nil {
		return counts.Added
	}
	return c.basis.Len() - counts.Removed + counts.Added
}

// admits reports whether the component and the world have room for more entries, and gives the issue if not (I13).
func (c *component) admits(b *batch.Batch, more int) bool {
	if c.table == nil && c.whole() {
		more += c.Design.Len()
	}
	total := b.World.Counts.Entries + more
	if more <= 0 || total <= events.MaxComponentEntries {
		return true
	}
	own := more
	for _, table := range b.World.Level(b.Event.Level).TablesOf(c.id.Actor, c.id.Component) {
		own += table.Counts().Entries
	}
	switch {
	case own > events.MaxComponentEntries:
		_ = b.Skip(events.TooManyChanges, "%s would pass %d entries; let removals regrow, or split the component",
			c.name(), events.MaxComponentEntries)
	case total > events.MaxWorldEntries:
		_ = b.Skip(events.InstancesLeftOut, "the world would pass %d entries; let removals regrow, or track fewer meshes",
			events.MaxWorldEntries)
	default:
		return true
	}
	return false
}

// target is the instance that an event names.
type target struct {
	list world.List
	key  world.Key
	// instance is set if list is Designed.
	instance design.Found
	record   world.Record
	recorded bool
}

// resolve finds the instance with a key (I2).
func (c *component) resolve(at []float64, nth uint32, added bool, id *int32) target {
	place := geom.At(at)
	if added {
		return c.at(world.Added, world.KeyOf(place, nth))
	}
	if instance, ok := c.basis.Find(place, nth, id, c.Settings.Reach()); ok {
		return c.designed(instance)
	}
	return c.at(world.Unmatched, world.KeyOf(place, nth))
}

func (c *component) designed(instance design.Found) target {
	record, recorded := c.table.Records(world.Designed).Of(c.basis, instance)
	return target{world.Designed, world.KeyOf(instance.At, instance.Nth), instance, record, recorded}
}

func (c *component) at(list world.List, key world.Key) target {
	record, recorded := c.table.Records(list).Get(key)
	return target{list: list, key: key, record: record, recorded: recorded}
}

// keyID returns the id for a fact's key, given the one that the event had.
func (c *component) keyID(found *target, given *int32) *int32 {
	switch found.list {
	case world.Designed:
		return c.basis.KeyID(found.key.At, found.key.Nth)
	case world.Added:
		return nil
	default:
		return given
	}
}

func (c *component) describe(found *target) string {
	if found.key.Nth > 0 {
		return fmt.Sprintf("%s at %v, nth %d,", c.name(), found.key.At, found.key.Nth)
	}
	return fmt.Sprintf("%s at %v", c.name(), found.key.At)
}

// usable reports whether an event can act on the instance, and gives the issue if not (I4).
func (c *component) usable(b *batch.Batch, found *target) bool {
	switch {
	case found.list == world.Added && !found.recorded:
		_ = b.Skip(events.InstancesNotMatched, "%s names no added instance; use the exact place and nth that it has now", c.describe(found))
	case found.record.Removed:
		_ = b.Skip(events.AlreadyRemoved, "%s is already removed; grant nothing for it", c.describe(found))
	default:
		return true
	}
	return false
}

// warnIfUnmatched reports whether a fact about the instance applies to nothing in today's design.
func (c *component) warnIfUnmatched(b *batch.Batch, found *target) bool {
	switch {
	case c.missing():
		b.Warn(events.InstancesNotMatched, "the design of %s has no component %s; the event is kept until a design has it", b.Event.Level, c.name())
		// A whole list keeps its own instances, whatever the design has become.
		return found.list != world.Designed
	case found.list == world.Unmatched:
		b.Warn(events.InstancesNotMatched, "%s is not within %g cm of an instance of the design; the event is kept until a design has one",
			c.describe(found), c.Settings.Tolerance())
		return true
	default:
		return false
	}
}
