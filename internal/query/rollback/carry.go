package rollback

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/things"
)

// An update gives records other names, levels and keys, and so does a load of an older slot. An entry's earlier self
// must fare as it would have in the world. So the trace puts all of them into a world of their own, has that undergo
// the same, and reads them out again. Each is told by a tag in place of its seq. One without a record gets a probe:
// a record that is only there to be found again.

// asideName begins the names that things have only in that world. No other name can.
const asideName = "\x00"

// passage is what has befallen the trace's world. It returns the result, and may change the world that it is given.
type passage func(*world.World) (*world.World, error)

// carrier takes the entries through one passage.
type carrier struct {
	// before and after are the real world's.
	before, after *things.View
	entries       map[things.ID]*entry
	// aside is the world of the earlier selves, and tagged holds their entries by tag.
	aside  *world.World
	tagged map[uint64]*entry
	// actors holds where each actor is in it, once that is settled. One that is not there has no level.
	actors map[things.ActorID]undo.Site
}

// carry follows the fold of a fact that has made the trace's world of another.
func (t *Trace) carry(before *world.World, pass passage) error {
	c := carrier{
		before: things.In(before), after: things.In(t.w.Freeze()), entries: t.entries,
		aside: scratchCopy(before), tagged: map[uint64]*entry{}, actors: map[things.ActorID]undo.Site{},
	}
	c.aside.Saved = world.Saved{Clocks: before.Clocks}
	ordered := slices.SortedFunc(maps.Values(t.entries), func(a, b *entry) int {
		return things.Order(&a.earlier, &b.earlier)
	})
	for _, e := range ordered {
		c.putAside(e)
	}
	passed, err := pass(c.aside)
	if err != nil {
		return err
	}
	unpicked, err := c.passUnpicked(ordered, pass)
	if err != nil {
		return err
	}
	t.entries = c.readBack(things.In(passed), ordered)
	c.markParted(t.entries)
	if unpicked != nil {
		c.reseat(things.In(unpicked), t.entries)
		c.noteDisplaced(things.In(unpicked), t.entries)
	}
	return cmp.Or(c.before.Err(), c.after.Err())
}

// scratchCopy returns a world to try a passage on. It lacks what a passage would change besides the records.
func scratchCopy(w *world.World) *world.World {
	w = w.Thaw()
	w.Saves = world.Saves{}
	w.Inside = cow.Map[world.PawnID, world.Pawn]{}
	return w
}

func (c *carrier) putAside(e *entry) {
	thing := e.earlier
	switch {
	case thing.Kind == undo.Actor:
		c.putActor(thing.ID.Actor)
		return
	case thing.Kind == undo.GameRecord || thing.Kind == undo.Player || thing.ID.Origin != 0 && !thing.HasRecord():
		return
	case !thing.HasRecord():
		thing = c.probe(&thing)
	}
	// Areas or triggers that never met may have had one name. But one that stands in for a designed one must follow that.
	if thing.IsPlacedTool() && !c.before.IsDesignedName(thing.Site) {
		thing.Value.Name = fmt.Sprint(asideName, len(c.tagged))
		thing.SetPlaced(thing.Placed(), thing.Placed().GetActor())
	}
	if thing.Owner.IsActor() {
		owner := c.putActor(thing.Owner)
		switch {
		case owner.Level == "":
			return
		case !thing.IsTool():
			thing.Level = owner.Level
			thing.Table.Actor = owner.Table.Actor
		case thing.IsPlacedTool():
			thing.Level = owner.Level
			thing.SetPlaced(thing.Placed(), owner.Table.Actor)
		default:
			thing.Level = thing.Owner.Home
		}
	}
	if there := records.HoldingAt(c.aside, thing.Site); e.earlier.HasRecord() || !there.HasRecord() {
		c.put(&thing, e)
	}
}

// probe returns a record for a thing that had none: the one that it has now, or else the least that there can be.
func (c *carrier) probe(blank *things.Thing) things.Thing {
	if now := c.before.Find(blank); now.HasRecord() {
		return now
	}
	probe := *blank
	switch probe.Kind {
	case undo.Instance:
		probe.Record.Removed = true
	case undo.Component:
		probe.InPlay = new(events.ComponentAdded)
	case undo.Area:
		probe.Area.Enabled = new(true)
	case undo.Trigger:
		probe.Trigger.Enabled = new(true)
	default:
		probe.Parameter.Value = &events.Parameter{Name: probe.Value.Name}
	}
	return probe
}

// put tags a thing, unless e is nil.
func (c *carrier) put(thing *things.Thing, e *entry) {
	if e != nil {
		tag := c.after.World.Seq + 1 + uint64(len(c.tagged))
		c.tagged[tag] = e
		thing.SetSeq(tag)
	}
	c.aside.EditLevel(thing.Level).Clock = c.before.World.Level(thing.Level).Clock
	c.before.Check(things.Put(c.aside, thing))
}

// putActor puts an actor aside, as its earlier self if it has one that can hold things, and returns its site there.
func (c *carrier) putActor(id things.ActorID) undo.Site {
	if site, isSettled := c.actors[id]; isSettled {
		return site
	}
	var actor things.Thing
	e := c.entries[things.OfActor(id)]
	if e != nil && (e.earlier.HasRecord() || id.Origin == 0) {
		actor = e.earlier
	} else {
		actor = c.before.Actor(id)
		e = nil
	}
	if !actor.HasRecord() && (e == nil || id.Origin != 0) {
		c.actors[id] = actor.Site
		return actor.Site
	}
	state := actor.EditActor()
	if !actor.Actor.Differs() {
		state.HeldBy = "probe"
	}
	if id.Origin != 0 { // Actors that never met may have had one name.
		actor.Table.Actor = fmt.Sprint(asideName, id.Origin)
		actor.Actor.Origin = id.Origin
		state.Actor = actor.Table.Actor
	}
	c.actors[id] = actor.Site
	if actor.Owner.IsActor() {
		parent := c.putActor(actor.Owner)
		state.Parent = nil
		if parent.Level == actor.Level {
			state.Parent = &parent.Table.Actor
		}
	}
	c.put(&actor, e)
	return actor.Site
}

// readBack returns the entries under the IDs that their things have now.
func (c *carrier) readBack(passed *things.View, ordered []*entry) map[things.ID]*entry {
	found := map[*entry]things.Thing{}
	for site := range things.Sites(passed.World) {
		if thing, ok := passed.Recorded(site); ok && c.tagged[thing.Seq()] != nil {
			found[c.tagged[thing.Seq()]] = thing
		}
	}
	heirs := heirsOf(c.before, c.after)
	entries := make(map[things.ID]*entry, len(ordered))
	var ousted []*entry
	for _, e := range ordered {
		if e.earlier.Kind == undo.Component {
			c.readComponent(passed, e, heirs, entries)
			continue
		}
		was := c.before.Find(&e.earlier)
		if thing, isFound := found[e]; isFound {
			c.take(e, &thing)
			c.setClock(&e.earlier, passed.World)
		}
		if replacement := c.partFrom(e, &was, heirs); replacement != nil {
			entries[replacement.earlier.ID] = replacement
			was = was.Blank()
		} else if heir, has := heirs.of(&was); has && !e.earlier.IsMade() {
			c.rename(e, &heir)
		} else if kept := c.after.Find(&was); was.Kind == undo.Instance && !was.IsMade() && was.HasRecord() && kept.Seq() == was.Seq() {
			c.rename(e, &kept) // A probe may have pushed it along its stack, but the real record has stayed.
		}
		if now := c.after.Find(&e.earlier); now.HasRecord() && now.Seq() != was.Seq() && !now.IsValue() {
			ousted = append(ousted, e) // The update has given its instance, or its name, to another's record.
			continue
		}
		if rival := entries[e.earlier.ID]; rival != nil && rival.earlier.IsPlacedTool() && !was.HasRecord() {
			ousted = append(ousted, e)
			continue
		}
		entries[e.earlier.ID] = e
	}
	for _, e := range ousted {
		if !entries[e.earlier.ID].succeed(e) && e.earlier.IsPlacedTool() && e.isUntouched() {
			c.number(e, entries)
		}
	}
	c.after.Check(passed.Err())
	return entries
}

// partFrom is for an area or a trigger that picked events have placed over another. A regrid takes each to the cell
// that covers it (U12), and they are two things if those differ. The entry then stays with the replaced one, and
// partFrom returns a new one for the replacement, whose record before the passage is was. Otherwise it returns nil.
func (c *carrier) partFrom(e *entry, was *things.Thing, heirs heirs) *entry {
	being := e.marks[things.Being]
	if being == nil || being.isMended || !was.IsPlacedTool() || !e.earlier.IsPlacedTool() {
		return nil
	}
	is, hasMoved := heirs.of(was)
	if !hasMoved {
		is = c.after.Find(was)
	}
	if is.Seq() != was.Seq() || is.Level == e.earlier.Level || is.Owner.IsActor() || e.earlier.Owner.IsActor() {
		return nil
	}
	for part := range things.Split(&is) { // What the two had in common now comes and goes with each.
		if !e.isMarked(part) {
			e.marks[part] = being.clone()
		}
	}
	replacement := e.clone()
	replacement.earlier = is.Blank()
	return replacement
}

// number keeps the entry of an area or a trigger that is gone, and whose name a passage has given to another (U9).
func (c *carrier) number(e *entry, entries map[things.ID]*entry) {
	tool := &e.earlier
	name := tool.Value.Name
	for number := 2; ; number++ {
		tool.Value.Name = records.Numbered(name, number)
		tool.ID.Value = tool.Value
		if held := records.HoldingAt(c.after.World, tool.Site); !held.HasRecord() && entries[tool.ID] == nil {
			break
		}
	}
	tool.SetPlaced(tool.Placed(), tool.Placed().GetActor())
	e.mayNumber = true
	entries[tool.ID] = e
}

// take makes what has come of an earlier self, or of its probe, the entry's.
func (c *carrier) take(e *entry, thing *things.Thing) {
	old := e.earlier
	thing.SetSeq(old.Seq())
	if thing.IsTool() && strings.HasPrefix(thing.Value.Name, asideName) {
		thing.Value = old.Value
		thing.ID.Value = old.Value
		carrier := ""
		if thing.Owner.IsActor() { // Else the update has detached it.
			carrier = old.Placed().GetActor()
		}
		thing.SetPlaced(thing.Placed(), carrier)
	}
	if !old.HasRecord() {
		*thing = thing.Blank()
	}
	if thing.Kind == undo.Actor && thing.ID.Actor.Origin != 0 {
		thing.Table.Actor = old.Table.Actor
		thing.EditActor().Actor = old.Table.Actor
	}
	if thing.Kind == undo.Actor && old.Owner.Origin != 0 { // The plan finds out whether the parent is still to be had.
		thing.Owner = old.Owner
		thing.EditActor().Parent = old.Actor.State.Parent
	}
	if thing.Owner.Origin != 0 && thing.Kind != undo.Actor && !thing.IsTool() {
		thing.Table.Actor = old.Table.Actor
	}
	e.mayNumber = e.mayNumber || c.meetsOthers(&old, thing)
	e.earlier = *thing
}

// setClock has an actor's playheads go by its level's real clock. The world aside lacks that of a level that it came to.
func (c *carrier) setClock(thing *things.Thing, passed *world.World) {
	if thing.Actor != nil {
		ahead := c.after.World.LevelTime(thing.Level) - passed.LevelTime(thing.Level)
		thing.Actor = thing.Actor.WithEngine(handlers.Shifted(thing.Actor.State.Engine, ahead))
	}
}

// meetsOthers reports whether the passage has brought a thing among others than its level's.
func (c *carrier) meetsOthers(old, thing *things.Thing) bool {
	if thing.Level == old.Level {
		return false
	}
	updates := c.after.World.Updates[min(len(c.before.World.Updates), len(c.after.World.Updates)):]
	isRegrid := slices.ContainsFunc(updates, func(u world.Update) bool { return len(u.Regridded()) > 0 })
	return isRegrid || c.before.World.Level(thing.Level).HasRecords()
}

// rename has an entry go where the thing's real record has gone. That had to compete with all the others.
func (c *carrier) rename(e *entry, heir *things.Thing) {
	earlier := &e.earlier
	if earlier.ID == heir.ID {
		return
	}
	earlier.ID = heir.ID
	if earlier.Kind != undo.Actor {
		earlier.Site = heir.Site
		earlier.Owner = heir.Owner
		return
	}
	earlier.Table = heir.Table
	if !earlier.Actor.IsVisitor() {
		earlier.Level = heir.ID.Actor.Home
	}
}
