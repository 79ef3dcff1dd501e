package instances

import (
	"maps"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
)

// withID returns the instance that a skinned id names (I11).
// That may be a removed design instance, if no other has the id.
func (c *component) withID(id *int32) (target, bool) {
	if id == nil {
		return target{}, false
	}
	var found target
	instance, designed := c.basis.WithID(*id)
	if designed {
		found = c.designed(c.basis.Key(instance))
	}
	if designed && !found.record.Removed {
		return found, true
	}
	key, added := c.table.AddedWithID(*id)
	if added {
		return c.at(world.Added, key), true
	}
	return found, designed
}

// dropTakenID keeps an addition whose id is another instance's. Two shards may well hand out the
// same one, and neither's instance should be lost for it.
func (c *component) dropTakenID(b *batch.Batch, e *events.InstanceAdded) {
	b.Warn(events.IDInUse, "an instance of %s has the id %d already, so the new one is kept without an id; "+
		"give each its own, and move one with instance_changed", c.name(), e.GetId())
	e.Id = nil
}

// revivedValues returns the values for a fact that revives an instance, whose fold starts from none (I7).
// The event's nulls stay in, so that a replay deletes what it did.
func revivedValues(found *target, sent world.Values) world.Values {
	kept := found.record.Details().Values
	if len(kept) == 0 {
		return sent
	}
	values := maps.Clone(kept)
	maps.Copy(values, sent)
	return values
}
