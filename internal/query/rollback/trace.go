package rollback

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/projection"
)

// step is one write to one thing. Only picked steps, and those that follow one, are kept.
type step struct {
	seq    uint64
	picked bool
	// player and kind say who wrote, and with which kind of event.
	player, kind string
	before       undo.Holding
	// previous is the thing's step before this one, or nil.
	previous *step
	// updates counts the world's updates with renames before the step.
	updates int
	// level and parent are those of an actor's earlier record. They follow updates, as after does for an erasure.
	level  string
	parent undo.Site
	// contents are the instances that went with a spawned actor.
	contents []undo.Holding
	// after is the site that the step left the thing at, and crossed is true if that is in another level.
	after   undo.Site
	crossed bool
	// departed is true for what is no step, but closes a site's erasures.
	departed bool
}

// Trace follows the things that picked events touched.
type Trace struct {
	w       *world.World
	source  projection.Source
	matcher *search.Matcher
	// last is the last seq that may be picked, and picked counts the events that were.
	last   uint64
	picked uint64

	// written holds the steps that left a record, by its seq.
	written map[uint64]*step
	// erased holds the steps that left none, oldest first.
	erased map[identity][]*step
	// values holds the steps of values, oldest first.
	values map[undo.Site][]valueStep
	// actorSteps are all those that replaced an actor's record.
	actorSteps []*step

	jumps      []jump
	redesigns  []redesign
	departures []departure
	// tools are those that the facts just before have removed, as an actor's end does.
	tools []undo.Tool
	// spawned holds the seq of each name's last spawning since the first step, which tells a parent from a later namesake.
	spawned map[undo.Site]uint64
}

// NewTrace takes over a world as it was before the first event to pick.
func NewTrace(w *world.World, source projection.Source, matcher *search.Matcher, last uint64) *Trace {
	return &Trace{
		w: w, source: source, matcher: matcher, last: last,
		written: map[uint64]*step{}, erased: map[identity][]*step{}, values: map[undo.Site][]valueStep{},
		spawned: map[undo.Site]uint64{},
	}
}

// Seq is how far the trace has come.
func (t *Trace) Seq() uint64 { return t.w.Seq }

// openStep is a step whose fact is yet to be folded, and the site that will show its result.
type openStep struct {
	step  *step
	after undo.Site
}

// Follow folds the world's next fact, and keeps a step for each of its writes that matters.
func (t *Trace) Follow(record *stored.Record, fact *events.Event) error {
	open := t.beginSteps(record, fact)
	t.noteTool(fact)
	if err := t.fold(record, fact); err != nil {
		return err
	}
	for _, o := range open {
		after := records.HoldingAt(t.w, o.after)
		if after.Actor.IsAbsence() { // The next fact ends it.
			after.Actor = nil
		}
		t.end(o.step, after)
	}
	if slices.ContainsFunc(open, func(o openStep) bool { return o.step.picked }) {
		t.picked++
	}
	t.noteDeparture(fact)
	if spawn := fact.GetActorSpawned(); spawn != nil && t.picked > 0 {
		t.spawned[undo.ActorSite(fact.Level, spawn.Actor)] = t.w.Seq
	}
	return nil
}

func (t *Trace) beginSteps(record *stored.Record, fact *events.Event) (open []openStep) {
	// What the compactor decided is no one's doing.
	matches := record.Shard != "" && t.w.Seq < t.last && t.matcher.Matches(t.w.Seq+1, record, fact)
	hasSteps := len(t.written)+len(t.erased)+len(t.values) > 0
	if !matches && !hasSteps {
		return nil
	}
	for touched := range kinds.Touches(fact) {
		picked := matches && t.matcher.Picks(t.w.Seq+1, fact, touched)
		for _, write := range records.Writes(fact, touched) {
			if s := t.begin(fact, write.Before, picked); s != nil {
				if s.before.Actor.IsVisitor() && fact.GetActorsReset() != nil {
					write.After.Level = s.before.Actor.State.Home
				}
				open = append(open, openStep{s, write.After})
			}
		}
	}
	return open
}

// begin returns the step of a write that is about to be folded, or nil if no picked event concerns the thing.
func (t *Trace) begin(fact *events.Event, site undo.Site, picked bool) *step {
	before := records.HoldingAt(t.w, site)
	previous := t.stepBehind(&before, fact)
	if !picked && previous == nil || before.Actor.IsAbsence() {
		return nil
	}
	s := &step{
		seq:      t.w.Seq + 1,
		picked:   picked,
		player:   fact.Player,
		kind:     fact.Type(),
		before:   before,
		previous: previous,
		updates:  len(t.w.Updates),
	}
	if site.Kind == undo.Actor {
		s.before.Tools = t.tools
	}
	if before.Actor != nil {
		s.level = site.Level
		s.parent = undo.ActorSite(site.Level, before.Actor.State.GetParent())
		t.actorSteps = append(t.actorSteps, s)
	}
	if before.IsSpawned() && kinds.Of(fact).Erases {
		s.contents = contentsOf(t.w, site)
	}
	return s
}

// stepBehind returns the step that left a thing as a fact finds it, or nil.
func (t *Trace) stepBehind(before *undo.Holding, fact *events.Event) *step {
	origin := fact.GetInstanceAdded().GetOrigin()
	switch {
	case before.IsValue():
		return t.lastValueStep(before)
	case before.Seq() != 0:
		return t.written[before.Seq()]
	case origin != 0: // An earlier rollback brings back an added instance.
		return t.lastErasure(identity{origin: origin})
	default:
		return t.lastErasure(identity{site: before.Site})
	}
}

func (t *Trace) fold(record *stored.Record, fact *events.Event) error {
	updates := len(t.w.Updates)
	redesigned, err := t.redesignedBy(fact)
	if err != nil {
		return err
	}
	var beforeUpdate *world.World
	if fact.GetDesignSet() != nil && len(t.erased)+len(t.actorSteps) > 0 {
		beforeUpdate = t.w.Freeze()
	}
	if err := projection.Fold(t.w, t.source, record, fact); err != nil {
		return err
	}
	if beforeUpdate != nil {
		if err := t.followUpdate(beforeUpdate); err != nil {
			return err
		}
	}
	t.noteRedesign(redesigned)
	if kinds.Of(fact).ReplacesState {
		t.jumps = append(t.jumps, jump{at: t.w.Seq, to: kinds.EarlierSeq(fact)})
	}
	if len(t.w.Updates) > updates {
		return t.renameValues()
	}
	return nil
}

// end files a step where the thing's next write, and the plan, will look for it.
func (t *Trace) end(s *step, after undo.Holding) {
	s.after = after.Site
	s.crossed = after.Level != s.before.Level
	switch {
	case after.IsValue():
		t.values[after.Site] = append(t.values[after.Site], valueStep{s, after})
	case after.Seq() == s.seq:
		t.written[s.seq] = s
	case after.Seq() == 0 && s.before.Seq() != 0:
		id := identityOf(&s.before)
		if s.crossed {
			id.site = after.Site
		}
		t.erased[id] = append(t.erased[id], s)
	}
}

// contentsOf lists the records of an actor's components.
func contentsOf(w *world.World, actor undo.Site) []undo.Holding {
	var contents []undo.Holding
	level := w.Level(actor.Level)
	for _, id := range level.TableIDs(actor.Table.Actor, "") {
		for _, list := range world.Lists {
			for key := range level.Tables.At(id).Records(list).All() {
				contents = append(contents, records.HoldingAt(w, undo.InstanceSite(actor.Level, id, list, key)))
			}
		}
	}
	return contents
}

// noteTool gathers the areas and triggers that go just before the actor that carries them.
func (t *Trace) noteTool(fact *events.Event) {
	level := t.w.Level(fact.Level)
	if area := fact.GetAreaRemoved(); area != nil {
		t.tools = append(t.tools, undo.Tool{Name: area.Name, Area: level.Area(area.Name)})
	} else if trigger := fact.GetTriggerRemoved(); trigger != nil {
		t.tools = append(t.tools, undo.Tool{Name: trigger.Trigger, IsTrigger: true, Trigger: level.Trigger(trigger.Trigger)})
	} else {
		t.tools = nil
	}
}
