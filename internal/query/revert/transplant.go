package revert

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/things"
)

// transplant puts all of the part into the moment. Against an empty world, all of it is a difference.
func (c *copier) transplant() error {
	empty := c.from.World.Thaw()
	empty.Saved = world.Saved{}
	all := reverter{now: things.In(empty), then: c.from, scope: c.scope}
	list := all.differences()
	slices.SortFunc(list, func(a, b difference) int { return things.Order(&a.then, &b.then) })
	for i := range list {
		thing := &list[i].then
		if thing.Level != "" && c.from.World.Manifest.Has(thing.Level) && !c.now.World.Manifest.Has(thing.Level) {
			return events.Errorf(events.NotFound,
				"from_world: this world has no design for the level %q; push the same build to both", thing.Level)
		}
		if thing.Kind == undo.Actor {
			c.sites[thing.ID.Actor] = undo.Site{}
		}
	}
	placed := map[things.ActorID]bool{}
	for i := range list {
		if thing := list[i].then; thing.Kind == undo.Actor {
			c.putActor(thing.ID.Actor, placed)
		}
	}
	for i := range list {
		if thing := list[i].then; thing.Kind != undo.Actor && thing.HasRecord() {
			c.putOther(thing)
		}
	}
	return c.from.Err()
}

// siteOf returns where one of the source's actors is here, and reports whether it is. A placed one has no offset.
func (c *copier) siteOf(id things.ActorID) (undo.Site, bool) {
	if site, isCopied := c.sites[id]; isCopied {
		return site, site.Level != ""
	}
	return undo.ActorSite(id.Home, id.Name), id.Origin == 0 && !c.isMoved()
}

func (c *copier) putActor(id things.ActorID, placed map[things.ActorID]bool) {
	if _, isCopied := c.sites[id]; !isCopied || placed[id] {
		return
	}
	placed[id] = true
	source := c.from.Actor(id)
	if !source.IsSpawned() && (c.isMoved() || c.now.Design(id.Home).Actor(id.Name) == nil) {
		c.passOver(&source)
		return
	}
	actor := source
	state := actor.EditActor()
	state.At = c.moved(state.At)
	actor.Level = c.levelFor(source.Level, grid.PlaceOf(state.At))
	if source.Owner.IsActor() {
		c.putActor(source.Owner, placed)
		parent, isHere := c.siteOf(source.Owner)
		if isHere {
			actor.Level = parent.Level
		} else {
			state.Parent = c.from.Live(&source).NoParent()
		}
	}
	ahead := c.now.World.LevelTime(actor.Level) - c.from.World.LevelTime(source.Level)
	state.Engine = handlers.Shifted(state.Engine, ahead)
	if source.IsSpawned() {
		c.nameApart(&actor)
		c.moveDesign(actor.Actor)
		own := c.now.World.Level(actor.Level).Actor(state.Actor)
		actor.Actor.Origin = c.newOrigin()
		// An earlier copy is the same actor, so that a second copy changes nothing.
		if own != nil && isEarlierCopy(own.State, actor.Actor.State) {
			actor.Actor.Origin = own.Identity(actor.Level)
		}
	}
	c.sites[id] = actor.Site
	c.from.Check(things.Put(c.moment, &actor))
}

// isEarlierCopy reports whether an actor here may be a copy of another. With another design it has other instances,
// which a watcher gets only by making it anew.
func isEarlierCopy(own, copied *events.ActorState) bool {
	return own.Spawned && own.Class == copied.Class && own.Design == copied.Design && slices.Equal(own.At, copied.At)
}

// nameApart numbers an actor whose namesake from another of the source's cells has come to the same level.
func (c *copier) nameApart(actor *things.Thing) {
	name := actor.Table.Actor
	for number := 2; c.moment.Level(actor.Level).Actor(actor.Table.Actor) != nil; number++ {
		actor.Table.Actor = records.Numbered(name, number)
	}
	actor.Actor.State.Actor = actor.Table.Actor
}

func (c *copier) newOrigin() uint64 {
	c.origins++
	return undo.Foreign | c.origins
}

func (c *copier) putOther(thing things.Thing) {
	var isPlaced bool
	switch {
	case thing.IsTool():
		isPlaced = c.placeTool(&thing)
	case thing.Kind == undo.Instance || thing.Kind == undo.Component:
		isPlaced = c.placeInTable(&thing)
	default:
		isPlaced = true
	}
	if isPlaced {
		c.from.Check(things.Put(c.moment, &thing))
	} else {
		c.passOver(&thing)
	}
}

func (c *copier) placeTool(tool *things.Thing) bool {
	tool.Trigger.FiredAt += c.now.World.Clocks.Play - c.from.World.Clocks.Play
	tool.Trigger.Visit = world.PastVisit
	if !tool.Trigger.Fired {
		tool.Trigger = tool.Trigger.Rearmed(tool.Trigger.Seq)
	}
	if !tool.IsPlacedTool() {
		tool.Level = tool.ID.Actor.Home
		_, isDesigned := c.now.DesignedTool(tool)
		return isDesigned && !c.isMoved()
	}
	tool.Area = tool.Area.MovedBy(c.Offset)
	tool.Trigger = tool.Trigger.MovedBy(c.Offset)
	tool.Level = c.levelFor(tool.Level, grid.MiddleOf(tool.Placed()))
	carrier, isHere := c.siteOf(tool.Owner)
	switch {
	case !tool.Owner.IsActor():
	case isHere:
		tool.Level = carrier.Level
		tool.SetPlaced(tool.Placed(), carrier.Table.Actor)
	case tool.Kind == undo.Area:
		tool.Area = tool.Area.Detached()
	default:
		tool.Trigger = tool.Trigger.Detached()
	}
	return true
}

// placeInTable moves an instance or a component. One of a placed actor goes to whichever has its mesh in the new place.
func (c *copier) placeInTable(thing *things.Thing) bool {
	thing.Key = world.KeyOf(geom.At(c.moved(thing.Key.At.Slice())), thing.Key.Nth)
	thing.Whole = nil
	c.moveRecord(thing)
	if owner, isHere := c.siteOf(thing.Owner); isHere {
		thing.Level = owner.Level
		thing.Table.Actor = owner.Table.Actor
	} else if thing.Kind == undo.Component || !c.findComponent(thing) {
		return thing.Kind == undo.Component && c.now.Design(thing.Level).Actor(thing.Table.Actor) != nil
	}
	switch {
	case thing.Kind == undo.Component:
		thing.Key = world.Key{}
	case thing.IsAdded():
		c.identify(thing)
	case thing.Owner.Origin != 0: // Its design has moved alike.
	default:
		among := c.moment
		if c.isMoved() { // This world's own records stay, and with them the design that a whole list has (I8).
			among = c.now.World
		}
		site, err := records.Matched(among, c.Designs, thing.Site)
		c.from.Check(err)
		thing.Site = site
		return site.List == world.Designed
	}
	return true
}

// moveRecord has an instance's record go by this world's clock, and by the offset.
func (c *copier) moveRecord(instance *things.Thing) {
	here, _ := c.now.World.Clocks.Read(c.now.World.Rules.ResetClock())
	there, _ := c.from.World.Clocks.Read(c.from.World.Rules.ResetClock())
	record := &instance.Record
	if record.Timed {
		record.RemovedAt += here - there
	}
	if record.Detail == nil {
		return
	}
	detail := record.Details()
	detail.Was = nil
	if detail.ChangedAt != nil {
		detail.ChangedAt = new(*detail.ChangedAt + here - there)
	}
	if detail.Parts&world.HasTo != 0 {
		detail.To = geom.At(c.moved(detail.To.Slice()))
	}
	record.Detail = &detail
}

// findComponent gives an instance of a placed actor the component for its new place, and reports whether there is one.
func (c *copier) findComponent(instance *things.Thing) bool {
	was := grid.Address{Level: instance.Level, Actor: instance.Table.Actor, Component: instance.Table.Component}
	at := instance.Key.At
	instance.Level = c.levelFor(instance.Level, &at)
	g := c.gridOf(instance.Level)
	if instance.InPlay != nil || g == nil {
		return g == nil || c.now.Design(instance.Level).Actor(instance.Table.Actor) != nil
	}
	found := g.Holding(instance.Table.Mesh, at, was, grid.Seats{})
	if instance.IsAdded() {
		found = g.Planting(instance.Table.Mesh, instance.Level, at, was)
	}
	if found == nil {
		return false
	}
	instance.Level = found.Level
	instance.Table.Actor = found.Actor
	instance.Table.Component = found.Component
	return true
}

// identify makes an added instance the one that has its key here, as after an earlier copy, or else a new one.
func (c *copier) identify(instance *things.Thing) {
	taken := c.moment.Level(instance.Level).Tables.At(instance.Table).Records(world.Added)
	if taken.Has(instance.Key) {
		instance.Key = world.KeyOf(instance.Key.At, world.LowestFreeNth(taken, instance.Key.At))
	}
	detail := instance.Record.Details()
	detail.Origin = c.newOrigin()
	own, has := c.now.Recorded(instance.Site)
	if has && own.Owner == things.In(c.moment).ActorAt(instance.Level, instance.Table.Actor) {
		detail.Origin = own.ID.Origin
	}
	instance.Record.Detail = &detail
}
