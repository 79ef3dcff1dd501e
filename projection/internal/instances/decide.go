package instances

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/geom"
	"github.com/coppice/coppice/internal/world"
	"github.com/coppice/coppice/projection/internal/turn"
)

// Remove decides an instance_removed.
func Remove(t *turn.Turn, e *events.InstanceRemoved) error {
	if !geom.Finite(e.At...) {
		return t.SkipNotFinite()
	}
	var c component
	if ok, err := c.open(t, e.Actor, e.Component); !ok {
		return err
	}
	found := c.resolve(e.At, e.Nth, e.Added, e.Id)
	if !c.usable(t, &found) || !c.admits(t, c.growthByRemoving(&found)) {
		return nil
	}
	c.completeRemoval(t, &found, e)
	return t.Keep()
}

func (c *component) growthByRemoving(found *target) int {
	switch {
	case found.list == world.Designed && c.whole():
		return -1
	case found.recorded:
		return 0
	default:
		return 1
	}
}

func (c *component) completeRemoval(t *turn.Turn, found *target, e *events.InstanceRemoved) {
	e.At, e.Nth, e.Id = append(e.At[:0], found.key.At[:]...), found.key.Nth, c.keyID(found, e.Id)
	e.Mesh, e.Unmatched = c.id.Mesh, c.warnIfUnmatched(t, found)
	if found.list == world.Added {
		e.Origin = found.record.Detail.Origin
	} else if t.World.Rules.ResetClock() == events.Clock_play_time {
		e.RemovedAt = new(t.Now().Play)
	}
}

// Change decides an instance_changed.
func Change(t *turn.Turn, e *events.InstanceChanged) error {
	if !geom.Finite(e.At...) || !geom.Finite(e.To...) || !finiteLooks(e.Rotation, e.Scale, e.Custom) || !turn.FiniteValues(e.Values) {
		return t.SkipNotFinite()
	}
	var c component
	if ok, err := c.open(t, e.Actor, e.Component); !ok {
		return err
	}
	found := c.resolve(e.At, e.Nth, e.Added, e.Id)
	if !c.usable(t, &found) {
		return nil
	}
	e.Custom = c.keptCustom(t, e.Custom)
	if len(e.To)+len(e.Rotation)+len(e.Scale)+len(e.Custom)+len(e.Values) == 0 && e.Animation == nil {
		return t.Skip(events.NotTracked, "custom values of %s don't save: save_custom_data is off; turn it on", c.name())
	}
	return c.change(t, &found, t.Event, e)
}

func (c *component) change(t *turn.Turn, found *target, fact *events.Event, e *events.InstanceChanged) error {
	if len(e.Values) > 0 && !admitsValues(t, found.record.Details().Values.With(e.Values)) {
		return nil
	}
	c.completeChange(t, found, e)
	if !c.admits(t, c.growthByChanging(found, e)) {
		return nil
	}
	return t.Log(fact)
}

func (c *component) growthByChanging(found *target, e *events.InstanceChanged) int {
	whole := found.list == world.Designed && c.whole()
	if whole && e.Revived || !whole && !found.recorded && differs(e) {
		return 1
	}
	return 0
}

func (c *component) completeChange(t *turn.Turn, found *target, e *events.InstanceChanged) {
	e.At, e.Nth, e.Id = append(e.At[:0], found.key.At[:]...), found.key.Nth, c.keyID(found, e.Id)
	e.Mesh, e.Unmatched = c.id.Mesh, c.warnIfUnmatched(t, found)
	switch found.list {
	case world.Designed:
		sent := detailOf(e)
		e.AsDesigned = partNames(sent.AsDesigned(c.basis, found.instance))
	case world.Added:
		e.Origin = found.record.Detail.Origin
		if len(e.To) > 0 && geom.At(e.To) == found.key.At {
			e.ToNth = found.key.Nth
		} else if len(e.To) > 0 {
			e.ToNth = world.LowestFreeNth(c.table.Records(world.Added), geom.At(e.To))
		}
	case world.Unmatched:
	}
}

// Add decides an instance_added.
func Add(t *turn.Turn, e *events.InstanceAdded) error {
	if !geom.Finite(e.At...) || !finiteLooks(e.Rotation, e.Scale, e.Custom) || !turn.FiniteValues(e.Values) {
		return t.SkipNotFinite()
	}
	var c component
	if ok, err := c.open(t, e.Actor, e.Component); !ok {
		return err
	}
	if c.standing() >= t.World.Rules.MaxInstances() {
		return skipTooManyInstances(t, &c)
	}
	e.Custom = c.keptCustom(t, e.Custom)
	if e.Id != nil {
		if instance, ok := c.basis.WithID(*e.Id); ok {
			if found := c.designed(c.basis.Key(instance)); found.record.Removed {
				return c.revive(t, &found, e)
			}
		}
	}
	if !admitsValues(t, e.Values) || !c.admits(t, 1) {
		return nil
	}
	c.completeAddition(t, e)
	return t.Keep()
}

func (c *component) completeAddition(t *turn.Turn, e *events.InstanceAdded) {
	e.Nth, e.Mesh = world.LowestFreeNth(c.table.Records(world.Added), geom.At(e.At)), c.id.Mesh
	e.Unmatched = c.warnIfUnmatched(t, &target{list: world.Added})
}

// revive logs an addition that takes a removed instance's id as a change of that instance (I11).
func (c *component) revive(t *turn.Turn, found *target, e *events.InstanceAdded) error {
	change := c.changeTo(&events.Instance{At: e.At, Rotation: e.Rotation, Scale: e.Scale, Custom: e.Custom, Animation: e.Animation})
	change.Values, change.Revived = e.Values, true
	fact := t.Derive()
	fact.Body = &events.Event_InstanceChanged{InstanceChanged: change}
	return c.change(t, found, fact, change)
}

// keptCustom returns the custom values that save (S5, I12).
func (c *component) keptCustom(t *turn.Turn, custom []float32) []float32 {
	switch {
	case !c.Settings.SavesCustomData():
		return nil
	case len(custom) > events.MaxCustomValues:
		t.Warn(events.TooManyCustomFloats, "an instance of %s has %d custom values, and keeps the first %d; put the rest in named values",
			c.name(), len(custom), events.MaxCustomValues)
		return slices.Clone(custom[:events.MaxCustomValues])
	default:
		return custom
	}
}

func admitsValues(t *turn.Turn, values world.Values) bool {
	if len(values) > events.MaxInstanceValues {
		_ = t.Skip(events.TooManyValues, "the instance would have %d named values; keep at most %d", len(values), events.MaxInstanceValues)
	}
	return len(values) <= events.MaxInstanceValues
}

func skipTooManyInstances(t *turn.Turn, c *component) error {
	return t.Skip(events.TooManyInstances, "%s would have more than %d instances; raise max_instances or use another component",
		c.name(), t.World.Rules.MaxInstances())
}

func finiteLooks(rotation, scale, custom []float32) bool {
	return geom.Finite(rotation...) && geom.Finite(scale...) && geom.Finite(custom[:min(len(custom), events.MaxCustomValues)]...)
}
