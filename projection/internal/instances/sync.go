package instances

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/match"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.ComponentSynced, batch.Rule[*events.ComponentSynced]{Decide: syncComponent})
}

// syncComponent decides a component_synced: it logs what leads from the records to the contents given (I10).
func syncComponent(b *batch.Batch, e *events.ComponentSynced) error {
	contents, err := contentsOf(b, e)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(contents, func(i *events.Instance) bool {
		return !geom.Finite(i.At...) || !finiteLooks(i.Rotation, i.Scale, i.Custom)
	}) {
		return b.SkipNotFinite()
	}
	var c component
	if ok, err := c.open(b, e.Actor, e.Component); !ok {
		return err
	}
	switch {
	case c.missing():
		return skipMissing(b, &c)
	case len(contents) > b.World.Rules.MaxInstances():
		return skipTooManyInstances(b, &c)
	}
	plan := c.planSync(b, contents)
	if !c.admits(b, plan.growth) {
		return nil
	}
	b.Warn(events.IndexMapRebuilt, "%s was matched to its design by place, so a moved instance without an id "+
		"counts as removed and added; send each change as it happens", c.name())
	return plan.log(b, &c)
}

func contentsOf(b *batch.Batch, e *events.ComponentSynced) ([]*events.Instance, error) {
	if e.Staged == "" {
		return e.Instances, nil
	}
	staged, err := b.Source.Designs().Contents(design.ParseHash(e.Staged))
	if err != nil {
		return nil, err
	}
	return staged.Instances(e.Actor, e.Component), nil
}

type syncPlan struct {
	additions []*events.InstanceAdded
	removals  []target
	changes   []*events.InstanceChanged
	growth    int
	// kept holds the instances that the contents still have, and ids those that the contents have given out.
	kept map[listedKey]bool
	ids  map[int32]bool
}

// planSync pairs the contents with the component's instances: first by id, then by place. What
// is left of the contents is added, and what is left of the component is removed.
func (c *component) planSync(b *batch.Batch, contents []*events.Instance) *syncPlan {
	plan := &syncPlan{kept: map[listedKey]bool{}, ids: map[int32]bool{}}
	rest, held := plan.pairByID(b, c, contents)
	plan.pairByPlace(b, c, rest, held)
	for _, found := range c.allStanding() {
		if plan.kept[listedKey{found.list, found.key}] {
			continue
		}
		plan.removals = append(plan.removals, found)
		plan.growth += c.growthByRemoving(&found)
		if found.list == world.Added {
			plan.growth--
		}
	}
	return plan
}

// pairByID finds skinned instances wherever they now stand (I11). It returns the contents that
// are left, and entries that hold the paired design instances against the matcher.
func (p *syncPlan) pairByID(
	b *batch.Batch, c *component, contents []*events.Instance,
) ([]*events.Instance, []match.Change) {
	var rest []*events.Instance
	var held []match.Change
	for _, instance := range contents {
		found, known := c.withID(instance.Id)
		if !known || p.ids[*instance.Id] || c.basis.SharesID(*instance.Id) {
			rest = append(rest, instance)
			continue
		}
		p.ids[*instance.Id] = true
		at := geom.At(instance.At)
		moved := at != found.key.At
		if found.list == world.Designed {
			_, near := c.basis.WithIDNear(*instance.Id, at, c.Settings.Reach())
			moved = !near
			held = append(held, match.Change{At: found.key.At, Nth: found.key.Nth, ID: instance.Id})
		}
		p.keep(b, c, &found, instance, moved)
	}
	return rest, held
}

func (p *syncPlan) pairByPlace(b *batch.Batch, c *component, contents []*events.Instance, held []match.Change) {
	added := addedByPlace(c.table, p.kept)
	nextNth := map[geom.Vec]uint32{}
	var rest []*events.Instance
	sought := held
	for _, instance := range contents {
		// The shard's order says nothing of nth, so a stack's standing members are taken first.
		at := geom.At(instance.At)
		nth := nextNth[at]
		for p.isPassedOver(c, world.KeyOf(at, nth)) {
			nth++
		}
		nextNth[at] = nth + 1

		// Instances added before are themselves, even beside a designed one.
		if len(added[at]) > 0 && c.designedAt(at) <= int(nth) {
			found := c.at(world.Added, added[at][0])
			added[at] = added[at][1:]
			p.keep(b, c, &found, instance, false)
			continue
		}
		change := match.Change{At: at, Nth: nth, ID: instance.Id}
		if change.ID != nil && p.ids[*change.ID] {
			change.ID = nil
		}
		sought = append(sought, change)
		rest = append(rest, instance)
	}
	for i, number := range match.Instances(sought, c.basis, c.Settings.Reach())[len(held):] {
		if number == match.None {
			p.add(b, c, rest[i])
			continue
		}
		found := c.designed(c.basis.Key(number))
		p.keep(b, c, &found, rest[i], false)
	}
}

// isPassedOver reports whether a design instance is removed, or paired by its id.
func (p *syncPlan) isPassedOver(c *component, key world.Key) bool {
	if c.table.Records(world.Designed).At(key).Removed {
		return true
	}
	return len(p.ids) > 0 && p.kept[listedKey{world.Designed, key}]
}

type listedKey struct {
	list world.List
	key  world.Key
}

func addedByPlace(table *world.Table, except map[listedKey]bool) map[geom.Vec][]world.Key {
	keys := map[geom.Vec][]world.Key{}
	for key := range table.Records(world.Added).All() {
		if !except[listedKey{world.Added, key}] {
			keys[key.At] = append(keys[key.At], key)
		}
	}
	return keys
}

// designedAt counts the design instances exactly at a place.
func (c *component) designedAt(at geom.Vec) int {
	if c.basis == nil {
		return 0
	}
	place, ok := c.basis.Exactly(at)
	if !ok {
		return 0
	}
	_, size := c.basis.Stack(place)
	return size
}

func (p *syncPlan) add(b *batch.Batch, c *component, instance *events.Instance) {
	p.growth++
	e := &events.InstanceAdded{
		Actor: c.id.Actor, Component: c.id.Component, At: instance.At, Id: instance.Id,
		Rotation: instance.Rotation, Scale: instance.Scale, Custom: c.keptCustom(b, instance.Custom), Animation: instance.Animation,
	}
	if e.Id != nil && p.ids[*e.Id] {
		c.dropTakenID(b, e)
	}
	if e.Id != nil {
		p.ids[*e.Id] = true
	}
	p.additions = append(p.additions, e)
}

// keep plans what makes an instance look as given; often nothing does.
// Unless it has moved, it stands at the place of its key.
func (p *syncPlan) keep(b *batch.Batch, c *component, found *target, instance *events.Instance, moved bool) {
	p.kept[listedKey{found.list, found.key}] = true
	e := c.changeTo(instance)
	e.Added, e.Revived, e.Custom = found.list == world.Added, found.record.Removed, c.keptCustom(b, e.Custom)
	if e.Revived {
		e.Values = revivedValues(found, nil)
	}
	switch {
	case moved:
	case found.record.Details().Parts&world.HasTo != 0:
		e.To = found.key.At.Slice()
	default:
		e.To = nil
	}
	c.completeChange(b, found, e)

	before, sent := found.record.Details(), detailOf(e)
	if e.Added { // What an added instance leaves out is the default.
		defaults := world.Looks{Rotation: design.NoRotation[:], Scale: design.NoScale[:]}.Detail()
		defaults.Overlay(&before)
		before = defaults
	}
	after := before
	after.Overlay(&sent)
	after.Unset(namedParts(e.AsDesigned))
	if e.Revived || !sameLooks(&before, &after) {
		p.changes = append(p.changes, e)
		p.growth += c.growthByChanging(found, e)
	}
}

func sameLooks(a, b *world.Detail) bool {
	return a.Parts == b.Parts && a.To == b.To && a.Rotation == b.Rotation && a.Scale == b.Scale &&
		a.Animation == b.Animation && slices.Equal(a.Custom, b.Custom)
}

// log goes from what makes records to what may drop them, for the reason that removeAll gives.
func (p *syncPlan) log(b *batch.Batch, c *component) error {
	for _, addition := range p.additions {
		c.table = b.World.Level(b.Event.Level).Tables.At(c.id)
		c.completeAddition(b, addition)
		fact := b.Derive()
		kinds.InstanceAdded.In(fact, addition)
		if err := b.Log(fact); err != nil {
			return err
		}
	}
	if err := p.logChanges(b, c, true); err != nil {
		return err
	}
	if err := c.removeAll(b, p.removals); err != nil {
		return err
	}
	return p.logChanges(b, c, false)
}

func (p *syncPlan) logChanges(b *batch.Batch, c *component, differing bool) error {
	for _, change := range p.changes {
		if differs(change) != differing {
			continue
		}
		if change.Added && len(change.To) > 0 {
			// Others may have come to that place since the plan was made.
			added := b.World.Level(b.Event.Level).Tables.At(c.id).Records(world.Added)
			change.ToNth = world.LowestFreeNth(added, geom.At(change.To))
		}
		fact := b.Derive()
		kinds.InstanceChanged.In(fact, change)
		if err := b.Log(fact); err != nil {
			return err
		}
	}
	return nil
}
