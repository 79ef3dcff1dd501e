// Package rollback works out what undoing some of a world's events would change, and what stands in the way.
//
// It replays the log from the first event picked. Each record carries the seq
// that last wrote it, through updates, renames and loads, so the records that
// stand at the end lead back, write by write, to what they replaced.
package rollback

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/projection"
)

// step is one write to one thing. Only picked steps, and those that follow one, are kept.
type step struct {
	seq          uint64
	picked       bool
	player, kind string
	before       undo.Holding
	previous     *step
	// updates counts the world's updates with renames before the step.
	updates int
	// contents are the instances that went with a spawned actor.
	contents []undo.Holding
}

// identity is an added instance's origin, or else a site.
type identity struct {
	origin uint64
	site   undo.Site
}

// jump is an event that replaced the state with that of an earlier seq, or of none.
type jump struct{ at, to uint64 }

// Trace follows the things that picked events touched.
type Trace struct {
	w       *world.World
	source  projection.Source
	matcher *search.Matcher
	// last is the last seq that may be picked.
	last uint64

	picked uint64
	// written holds the steps that left a record, by its seq, and erased those that left none.
	written map[uint64]*step
	erased  map[identity][]*step
	values  map[undo.Site][]valueStep
	jumps   []jump
	// tools are those that the facts just before have removed, as an actor's end does.
	tools []undo.Tool
}

// NewTrace takes over a world as it was before the first event to pick.
func NewTrace(w *world.World, source projection.Source, matcher *search.Matcher, last uint64) *Trace {
	return &Trace{
		w: w, source: source, matcher: matcher, last: last,
		written: map[uint64]*step{}, erased: map[identity][]*step{}, values: map[undo.Site][]valueStep{},
	}
}

// Seq is how far the trace has come.
func (t *Trace) Seq() uint64 { return t.w.Seq }

// Follow folds the world's next fact.
func (t *Trace) Follow(record *stored.Record, fact *events.Event) error {
	// What the compactor decided is no one's doing.
	matches := record.Shard != "" && t.w.Seq < t.last && t.matcher.Matches(record, fact)
	var steps []*step
	var after []undo.Site
	for touched := range kinds.Touches(fact) {
		site, ok := siteOf(fact, touched)
		if !ok {
			continue
		}
		if s := t.begin(fact, site, matches && t.matcher.Picks(fact, touched)); s != nil {
			if moved := fact.GetInstanceChanged(); moved.GetAdded() && len(moved.To) > 0 {
				site.Key = world.KeyOf(geom.At(moved.To), moved.ToNth)
			}
			steps, after = append(steps, s), append(after, site)
		}
	}
	for _, site := range undo.ValueSites(fact) {
		if s := t.begin(fact, site, matches); s != nil {
			steps, after = append(steps, s), append(after, site)
		}
	}
	t.noteTool(fact)
	updates := len(t.w.Updates)
	if err := projection.Fold(t.w, t.source, record, fact); err != nil {
		return err
	}
	if len(t.w.Updates) > updates {
		if err := t.followRenames(); err != nil {
			return err
		}
	}
	t.noteJump(fact)
	for i, s := range steps {
		t.end(s, undo.Read(t.w, after[i]))
	}
	if slices.ContainsFunc(steps, func(s *step) bool { return s.picked }) {
		t.picked++
	}
	return nil
}

func siteOf(fact *events.Event, touched kinds.Touch) (undo.Site, bool) {
	kind := kinds.Of(fact)
	if !kind.Undoable && !kind.Erases {
		return undo.Site{}, false
	}
	if kind.Writes == traits.Writes_instance || kind.Writes == traits.Writes_new_instance {
		return undo.Site{
			Level: fact.Level, Table: world.TableID{Actor: touched.Actor, Component: touched.Component, Mesh: touched.Mesh},
			List: world.ListOf(touched.Added, touched.Unmatched), Key: world.KeyOf(geom.At(touched.At), touched.Nth),
		}, true
	}
	return undo.ActorSite(fact.Level, touched.Actor), touched.Actor != ""
}

func (t *Trace) begin(fact *events.Event, site undo.Site, picked bool) *step {
	if !picked && len(t.written)+len(t.erased)+len(t.values) == 0 {
		return nil
	}
	before := undo.Read(t.w, site)
	previous := t.written[before.Seq()]
	if site.IsValue() {
		previous = t.lastValueStep(&before)
	} else if before.Seq() == 0 {
		previous = t.lastErasure(identity{site: site})
		if origin := fact.GetInstanceAdded().GetOrigin(); origin != 0 {
			previous = t.lastErasure(identity{origin: origin})
		}
	}
	if !picked && previous == nil {
		return nil
	}
	s := &step{seq: t.w.Seq + 1, picked: picked, player: fact.Player, kind: fact.Type(), before: before, previous: previous, updates: len(t.w.Updates)}
	if site.IsActor() {
		s.before.Tools = t.tools
		if before.Actor != nil && before.Actor.State.Spawned && (fact.GetActorDestroyed() != nil || fact.GetActorsReset() != nil) {
			s.contents = contentsOf(t.w, site)
		}
	}
	return s
}

func (t *Trace) end(s *step, after undo.Holding) {
	switch {
	case after.IsValue():
		t.values[after.Site] = append(t.values[after.Site], valueStep{s, after})
	case after.Seq() == s.seq:
		t.written[s.seq] = s
	case after.Seq() == 0 && s.before.Seq() != 0:
		id := identity{site: s.before.Site}
		if s.before.List == world.Added {
			id = identity{origin: s.before.Record.Detail.Origin}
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
				contents = append(contents, undo.Read(w, undo.Site{Level: actor.Level, Table: id, List: list, Key: key}))
			}
		}
	}
	return contents
}

func (t *Trace) noteTool(fact *events.Event) {
	switch level := t.w.Level(fact.Level); {
	case fact.GetAreaRemoved() != nil:
		name := fact.GetAreaRemoved().Name
		t.tools = append(t.tools, undo.Tool{Name: name, Area: level.Area(name)})
	case fact.GetTriggerRemoved() != nil:
		name := fact.GetTriggerRemoved().Trigger
		t.tools = append(t.tools, undo.Tool{Name: name, IsTrigger: true, Trigger: level.Trigger(name)})
	default:
		t.tools = nil
	}
}

func (t *Trace) noteJump(fact *events.Event) {
	if kinds.Of(fact).ReplacesState {
		t.jumps = append(t.jumps, jump{t.w.Seq, kinds.EarlierSeq(fact)})
	}
}

// counts reports whether a seq led to the present state, rather than lying in a stretch that was abandoned.
func (t *Trace) counts(seq uint64) bool {
	now := t.w.Seq
	for _, j := range slices.Backward(t.jumps) {
		if j.at <= now && j.at > seq {
			now = j.to
		}
	}
	return seq <= now
}

func (t *Trace) lastErasure(id identity) *step {
	for _, s := range slices.Backward(t.erased[id]) {
		if t.counts(s.seq) {
			return s
		}
	}
	return nil
}
