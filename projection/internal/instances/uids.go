package instances

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
)

// keyed is an event that names an instance.
type keyed interface {
	GetAt() []float64
	GetNth() uint32
	GetAdded() bool
	GetUid() string
}

// named returns the instance that an event names by its uid (I15), or else by its place (I2).
// It reports false, with the issue given, if the event can't act on it.
func (c *component) named(b *batch.Batch, e keyed, id *int32) (target, bool) {
	if e.GetUid() == "" {
		found := c.resolve(e.GetAt(), e.GetNth(), e.GetAdded(), id)
		return found, c.usable(b, &found)
	}
	key, exists := c.table.AddedWithUID(e.GetUid())
	if !exists {
		_ = b.Skip(events.InstancesNotMatched,
			"%s has no instance with the uid %q; it may be gone already, so grant nothing for it", c.name(), e.GetUid())
		return target{}, false
	}
	return c.at(world.Added, key), true
}

// backdate gives a removal the time that its writer says (I16).
func backdate(b *batch.Batch, e *events.InstanceRemoved, removedAt float64) {
	e.RemovedAt = &removedAt
	e.Backdated = true
	clock := b.World.Rules.ResetClock()
	now, read := b.Now().Read(clock)
	if read && removedAt > now {
		b.Warn(events.RemovedInFuture, "removed_at is %g and %s reads %g, so the instance regrows that much later; "+
			"advance the clock to the old save's reading first", removedAt, clock, now)
	}
}
