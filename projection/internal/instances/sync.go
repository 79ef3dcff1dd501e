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
	b.Warn(events.IndexMapRebuilt, "%s was matched to its design by place, so a moved instance counts as removed and added; send each change as it happens", c.name())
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
}

func (c *component) planSync(b *batch.Batch, contents []*events.Instance) *syncPlan {
	// The shard's order says nothing of nth, so a stack's standing members are taken first.
	sought, inPlace := make([]match.Change, len(contents)), map[geom.Vec]uint32{}
	for i, instance := range contents {
		at := geom.At(instance.At)
		nth := inPlace[at]
		for c.table.Records(world.Designed).At(world.KeyOf(at, nth)).Removed {
			nth++
		}
		sought[i], inPlace[at] = match.Change{At: at, Nth: nth, ID: instance.Id}, nth+1
	}

	plan, kept := new(syncPlan), map[listedKey]bool{}
	added := addedByPlace(c.table)
	var rest []*events.Instance
	for i, instance := range contents { // Instances added before are themselves, even beside a designed one.
		if at := sought[i].At; len(added[at]) > 0 && c.designedAt(at) <= int(sought[i].Nth) {
			found := c.at(world.Added, added[at][0])
			added[at], kept[listedKey{found.list, found.key}] = added[at][1:], true
			plan.change(b, c, &found, instance)
			continue
		}
		sought[len(rest)], rest = sought[i], append(rest, instance)
	}
	for i, number := range match.Instances(sought[:len(rest)], c.basis, c.Settings.Tolerance()) {
		if number == match.None {
			plan.add(b, c, rest[i])
			continue
		}
		found := c.designed(c.basis.Key(number))
		kept[listedKey{found.list, found.key}] = true
		plan.change(b, c, &found, rest[i])
	}
	for _, found := range c.allStanding() {
		if !kept[listedKey{found.list, found.key}] {
			plan.removals = append(plan.removals, found)
			if plan.growth += c.growthByRemoving(&found); found.list == world.Added {
				plan.growth--
			}
		}
	}
	return plan
}

type listedKey struct {
	list world.List
	key  world.Key
}

func addedByPlace(table *world.Table) map[geom.Vec][]world.Key {
	keys := map[geom.Vec][]world.Key{}
	for key := range table.Records(world.Added).All() {
		keys[key.At] = append(keys[key.At], key)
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
	p.additions = append(p.additions, &events.InstanceAdded{
		Actor: c.id.Actor, Component: c.id.Component, At: instance.At, Id: instance.Id,
		Rotation: instance.Rotation, Scale: instance.Scale, Custom: c.keptCustom(b, instance.Custom), Animation: instance.Animation,
	})
}

// change plans what makes an instance, at the place of its key, look as given; often nothing does.
func (p *syncPlan) change(b *batch.Batch, c *component, found *target, instance *events.Instance) {
	e := c.changeTo(instance)
	e.Added, e.Revived, e.Custom = found.list == world.Added, found.record.Removed, c.keptCustom(b, e.Custom)
	if e.To = nil; found.record.Details().Parts&world.HasTo != 0 {
		e.To = found.key.At.Slice()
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
	if err := p.logChanges(b, true); err != nil {
		return err
	}
	if err := c.removeAll(b, p.removals); err != nil {
		return err
	}
	return p.logChanges(b, false)
}

func (p *syncPlan) logChanges(b *batch.Batch, differing bool) error {
	for _, change := range p.changes {
		if differs(change) != differing {
			continue
		}
		fact := b.Derive()
		kinds.InstanceChanged.In(fact, change)
		if err := b.Log(fact); err != nil {
			return err
		}
	}
	return nil
}
