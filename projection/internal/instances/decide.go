package instances

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.InstanceRemoved, batch.Rule[*events.InstanceRemoved]{
		Decide: decideRemoval,
		Fold:   foldRemoval,
	})
	batch.Register(kinds.InstanceChanged, batch.Rule[*events.InstanceChanged]{
		Decide: decideChange,
		Fold:   foldChange,
	})
	batch.Register(kinds.InstanceAdded, batch.Rule[*events.InstanceAdded]{
		Decide: decideAddition,
		Fold:   foldAddition,
	})
}

// decideRemoval decides an instance_removed.
func decideRemoval(b *batch.Batch, e *events.InstanceRemoved) error {
	if !geom.Finite(e.At...) {
		return b.SkipNotFinite()
	}
	var c component
	if ok, err := c.open(b, e.Actor, e.Component); !ok {
		return err
	}
	found, ok := c.named(b, e, e.Id)
	if !ok || !c.admits(b, c.growthByRemoving(&found)) {
		return nil
	}
	given := e.RemovedAt
	e.RemovedAt = nil
	e.Added = found.list == world.Added
	c.completeRemoval(b, &found, e)
	if given != nil && !e.Added {
		backdate(b, e, *given)
	}
	return b.Keep()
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

// completeRemoval makes the event a fact that holds by itself: the key becomes the design's exact one.
func (c *component) completeRemoval(b *batch.Batch, found *target, e *events.InstanceRemoved) {
	e.At = append(e.At[:0], found.key.At[:]...)
	e.Nth = found.key.Nth
	e.Id = c.keyID(found, e.Id)
	e.Mesh = c.id.Mesh
	e.Unmatched = c.warnIfUnmatched(b, found)
	if found.list == world.Added {
		e.Origin = found.record.Detail.Origin
		e.Uid = found.record.Detail.UID
	} else if b.World.Rules.ResetClock() != events.Clock_game_time {
		e.RemovedAt = reading(b)
	}
}

// reading returns that of the reset clock, or nil if it has none.
func reading(b *batch.Batch) *float64 {
	now, read := b.Now().Read(b.World.Rules.ResetClock())
	if !read {
		return nil
	}
	return new(now)
}

// decideChange decides an instance_changed.
func decideChange(b *batch.Batch, e *events.InstanceChanged) error {
	if !geom.Finite(e.At...) || !geom.Finite(e.To...) || !finiteLooks(e.Rotation, e.Scale, e.Custom) || !batch.FiniteValues(e.Values) {
		return b.SkipNotFinite()
	}
	b.WarnOfRounding(e.Values)
	var c component
	if ok, err := c.open(b, e.Actor, e.Component); !ok {
		return err
	}
	found, ok := c.named(b, e, e.Id)
	if !ok {
		return nil
	}
	sums := batch.Sums{Values: &e.Values, Expect: &e.Expect, Add: e.Add}
	if !sums.IsEmpty() {
		resolved := b.Resolve(sums, "the instance of "+c.name(), found.record.Details().Values)
		if !resolved || changesNothing(e) {
			return nil
		}
	}
	e.Added = found.list == world.Added
	e.Custom = c.keptCustom(b, e.Custom)
	if changesNothing(e) {
		return b.Skip(events.NotTracked, "custom values of %s don't save: save_custom_data is off; turn it on", c.name())
	}
	return c.change(b, &found, b.Event, e)
}

func changesNothing(e *events.InstanceChanged) bool {
	return len(e.To)+len(e.Rotation)+len(e.Scale)+len(e.Custom)+len(e.Values) == 0 && e.Animation == nil
}

func (c *component) change(b *batch.Batch, found *target, fact *events.Event, e *events.InstanceChanged) error {
	if len(e.Values) > 0 && !admitsValues(b, found.record.Details().Values.With(e.Values)) {
		return nil
	}
	c.completeChange(b, found, e)
	if !c.admits(b, c.growthByChanging(found, e)) {
		return nil
	}
	return b.Log(fact)
}

func (c *component) growthByChanging(found *target, e *events.InstanceChanged) int {
	whole := found.list == world.Designed && c.whole()
	if whole && e.Revived || !whole && !found.recorded && differs(e) {
		return 1
	}
	return 0
}

func (c *component) completeChange(b *batch.Batch, found *target, e *events.InstanceChanged) {
	e.At = append(e.At[:0], found.key.At[:]...)
	e.Nth = found.key.Nth
	e.Id = c.keyID(found, e.Id)
	e.Mesh = c.id.Mesh
	e.Unmatched = c.warnIfUnmatched(b, found)
	if found.list != world.Added && c.Settings.RestoreAfter(c.id.Mesh) > 0 {
		e.ChangedAt = reading(b)
	}
	switch found.list {
	case world.Designed:
		sent := detailOf(e)
		e.AsDesigned = partNames(sent.AsDesigned(c.basis, found.instance))
	case world.Added:
		e.Origin = found.record.Detail.Origin
		e.Uid = found.record.Detail.UID
		if len(e.To) > 0 && geom.At(e.To) == found.key.At {
			e.ToNth = found.key.Nth
		} else if len(e.To) > 0 {
			e.ToNth = world.LowestFreeNth(c.table.Records(world.Added), geom.At(e.To))
		}
	case world.Unmatched:
	}
}

// decideAddition decides an instance_added.
func decideAddition(b *batch.Batch, e *events.InstanceAdded) error {
	if !geom.Finite(e.At...) || !finiteLooks(e.Rotation, e.Scale, e.Custom) || !batch.FiniteValues(e.Values) {
		return b.SkipNotFinite()
	}
	b.WarnOfRounding(e.Values)
	var c component
	if ok, err := c.open(b, e.Actor, e.Component); !ok {
		return err
	}
	if b.World.Level(b.Event.Level).HasUID(e.Actor, e.Component, e.Uid) {
		return b.Skip(events.UIDExists, "%s has an instance with the uid %q already, which stays as it is; "+
			"change it with instance_changed, or give a new one a uid of its own", c.name(), e.Uid)
	}
	if c.standing() >= b.World.Rules.MaxInstances() {
		return skipTooManyInstances(b, &c)
	}
	e.Custom = c.keptCustom(b, e.Custom)
	found, known := c.withID(e.Id)
	if known && found.record.Removed && e.Uid == "" { // A design instance can have no uid.
		return c.revive(b, &found, e)
	}
	if known {
		c.dropTakenID(b, e)
	}
	if !admitsValues(b, e.Values) || !c.admits(b, 1) {
		return nil
	}
	c.completeAddition(b, e)
	return b.Keep()
}

func (c *component) completeAddition(b *batch.Batch, e *events.InstanceAdded) {
	e.Nth = world.LowestFreeNth(c.table.Records(world.Added), geom.At(e.At))
	e.Mesh = c.id.Mesh
	e.Unmatched = c.warnIfUnmatched(b, &target{list: world.Added})
}

// revive logs an addition that takes a removed instance's id as a change of that instance (I11).
func (c *component) revive(b *batch.Batch, found *target, e *events.InstanceAdded) error {
	change := c.changeTo(&events.Instance{At: e.At, Rotation: e.Rotation, Scale: e.Scale, Custom: e.Custom, Animation: e.Animation})
	change.Values = revivedValues(found, e.Values)
	change.Revived = true
	fact := b.Derive()
	kinds.InstanceChanged.In(fact, change)
	return c.change(b, found, fact, change)
}

// keptCustom returns the custom values that save (S5, I12).
func (c *component) keptCustom(b *batch.Batch, custom []float32) []float32 {
	switch {
	case !c.Settings.SavesCustomData():
		return nil
	case len(custom) > events.MaxCustomValues:
		b.Warn(events.TooManyCustomFloats, "an instance of %s has %d custom values, and keeps the first %d; put the rest in named values",
			c.name(), len(custom), events.MaxCustomValues)
		return slices.Clone(custom[:events.MaxCustomValues])
	default:
		return custom
	}
}

func admitsValues(b *batch.Batch, values world.Values) bool {
	if len(values) > events.MaxInstanceValues {
		_ = b.Skip(events.TooManyValues, "the instance would have %d named values; keep at most %d", len(values), events.MaxInstanceValues)
	}
	return len(values) <= events.MaxInstanceValues
}

func skipTooManyInstances(b *batch.Batch, c *component) error {
	return b.Skip(events.TooManyInstances, "%s would have more than %d instances; raise max_instances or use another component",
		c.name(), b.World.Rules.MaxInstances())
}

func finiteLooks(rotation, scale, custom []float32) bool {
	return geom.Finite(rotation...) && geom.Finite(scale...) && geom.Finite(custom[:min(len(custom), events.MaxCustomValues)]...)
}
