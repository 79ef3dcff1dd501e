package simulation

import (
	"slices"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/server/compactor"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection"
)

// checkNoStrays holds that no record names a parent or a carrier that isn't standing in its level (C3).
func checkNoStrays(t *rapid.T, w *world.World) {
	for name, level := range w.Levels.All() {
		check := func(what world.Name, owner string) {
			actor, err := w.FindActor(string(name), owner)
			must(t, err)
			if owner != "" && !actor.Stands() {
				t.Fatalf("%s in %s names %s, which is gone", what, name, owner)
			}
		}
		for child, record := range level.Actors.All() {
			check(child, record.State.GetParent())
		}
		for area, record := range level.Areas.All() {
			check(area, record.Placed.GetActor())
		}
		for trigger, record := range level.Triggers.All() {
			check(trigger, record.Placed.GetActor())
		}
	}
}

// checkSpared holds that a compactor's fact takes nothing that is held, or for which a never area decides (A4, A6).
func checkSpared(t *rapid.T, p *plain, fact *events.Event) {
	if fact.Shard != "" {
		return
	}
	before := p.now()
	if fact.GetActorsReset().GetCause() == events.Cause_expiry {
		checkExpired(t, before, fact)
		return
	}
	var build world.Build
	if builds := before.Level(fact.Level).Builds; len(builds) > 0 {
		build = builds[0]
	}
	forgets := !before.Rules.RemembersLevels() && (build.Kind == world.Return || build.Kind == world.Cycle && !build.Reopened)
	check := func(actor string, at []float64, mayBeHeld bool) {
		if !mayBeHeld && build.Kind != world.Cycle && isHeld(t, before, fact.Level, actor) {
			t.Fatalf("%v takes from %s, which a player holds", fact, actor)
		}
		if !forgets && len(at) > 0 && neverDecides(t, before, fact.Level, geom.At(at)) {
			t.Fatalf("%v takes from %s at %v, where a never area decides", fact, actor, at)
		}
	}

	for _, undone := range fact.GetActorsReset().GetActors() {
		if before.Level(fact.Level).Actor(undone.Actor).IsVisitor() || undone.MovedTo != "" {
			continue // Either of two levels' builds may have decided (M4).
		}
		check(undone.Actor, undone.At, false)
		if undone.Spawned {
			for _, at := range placesOfInstances(before.Level(fact.Level), undone.Actor) {
				check(undone.Actor, at, false)
			}
		}
	}
	// An area or a trigger resets with its carrier, wherever it lies (C2). The carrier goes first, which detaches it.
	undecided := beforeDecisions(p, fact.Level).Level(fact.Level)
	for _, tool := range placedToolsReset(undecided, fact.GetToolsReset()) {
		if tool.GetActor() == "" {
			if middle := grid.MiddleOf(tool); middle != nil {
				check("", middle.Slice(), true)
			}
		} else if !undecided.Actor(tool.GetActor()).IsVisitor() {
			check(tool.GetActor(), nil, false)
		}
	}
	for _, body := range []*events.ChangesUndone{fact.GetInstancesRegrown(), fact.GetInstancesReset(), fact.GetInstancesForgotten()} {
		for _, undone := range body.GetInstances() {
			check(undone.Actor, undone.At, body.Cause != events.Cause_reset)
		}
	}
}

// beforeDecisions returns the state before the compactor's facts at the log's end, but after a level's last build.
func beforeDecisions(p *plain, level string) *world.World {
	seq := p.w.Seq
	for ; seq > 0; seq-- {
		fact := p.facts[seq]
		if fact.Shard != "" || fact.Level == level && fact.GetLevelBuilt() != nil {
			break
		}
	}
	return p.states[seq]
}

// placedToolsReset lists the areas and triggers of play that a reset takes. Any can expire (X7).
func placedToolsReset(level *world.Level, reset *events.ToolsReset) (tools []grid.Tool) {
	if reset.GetCause() == events.Cause_expiry {
		return nil
	}
	for _, undone := range reset.GetAreas() {
		if placed := level.Area(undone.Name).Placed; placed != nil {
			tools = append(tools, placed)
		}
	}
	for _, undone := range reset.GetTriggers() {
		if placed := level.Trigger(undone.Name).Placed; placed != nil {
			tools = append(tools, placed)
		}
	}
	return tools
}

func placesOfInstances(level *world.Level, actor string) (places [][]float64) {
	for _, id := range level.TableIDs(actor, "") {
		for _, list := range world.Lists {
			for key := range level.Tables.At(id).Records(list).All() {
				places = append(places, key.At.Slice())
			}
		}
	}
	return places
}

func isHeld(t *rapid.T, w *world.World, level, actor string) bool {
	line, err := w.Lineage(level, actor)
	must(t, err)
	return slices.ContainsFunc(line, func(a world.LiveActor) bool { return a.State().GetHeldBy() != "" })
}

// neverDecides looks at every area of the map, without an index. None in the vocabulary has a filter.
func neverDecides(t *rapid.T, w *world.World, level string, at geom.Vec) bool {
	present, err := w.AreasOfMap(level)
	must(t, err)
	lingering, err := w.LingeringIn(level)
	must(t, err)
	isOver := func(a world.LiveArea) bool { return a.IsOn() && design.RegionOf(a.Described.Shapes).Contains(at) }
	return slices.ContainsFunc(present, func(never world.LiveArea) bool {
		outranks := func(a world.LiveArea) bool { return isOver(a) && a.Described.Priority > never.Described.Priority }
		return never.Described.Resets == events.Resets_never && isOver(never) &&
			!slices.ContainsFunc(slices.Concat(present, lingering), outranks)
	})
}

// checkStreamingOrder has everyone leave a copy of the world, and streams the map's levels in again in two orders (A11).
func (r *run) checkStreamingOrder(t *rapid.T) {
	order := []string{isle, r.build.westCell, eastCell}
	forwards := r.streamIn(t, order)
	// The build that uses a main level's mark asks each part anew, so that one must come first, as in an engine.
	if hasMark(r.plain.now().Level(isle)) {
		slices.Reverse(order[1:])
	} else {
		slices.Reverse(order)
	}
	backwards := r.streamIn(t, order)
	if diff := cmp.Diff(forwards, backwards, protocmp.Transform()); diff != "" {
		t.Fatalf("streaming in %v (+) ends otherwise than the reverse (-):\n%s", order, diff)
	}
}

func hasMark(level *world.Level) bool {
	for _, area := range level.Areas.All() {
		if area.Mark != 0 {
			return true
		}
	}
	return false
}

func (r *run) streamIn(t *rapid.T, order []string) *events.State {
	w := r.plain.now().Thaw()
	var decider compactor.Decider
	settle := func() {
		for settled := false; !settled; {
			decisions, err := decider.Decide(w.Freeze(), r.plain.designs, 0)
			must(t, err)
			for _, decision := range decisions {
				_, err := projection.ApplyDecision(w, r.plain, decision, w.Time)
				must(t, err)
				settled = decision.Through != 0
			}
		}
	}
	send := func(shard, level string, event *events.Event) {
		event.Level = level
		batch := &events.Batch{Shard: shard, Epoch: new(w.Epoch), Events: []*events.Event{event}}
		outcome, err := projection.Apply(w, r.plain, batch, w.Time)
		must(t, err)
		if outcome.Refusal != nil {
			t.Fatalf("%v is refused: %v", batch, outcome.Refusal)
		}
	}

	for level, presence := range r.plain.now().Present.All() {
		for _, shard := range presence.Shards {
			send(shard, string(level), kinds.LevelLeft.New(new(events.LevelLeft)))
		}
	}
	settle()
	for _, level := range order {
		send("visitor", level, kinds.LevelEntered.New(&events.LevelEntered{By: events.Entry_stream_in}))
		settle()
	}
	// On real time, what a lingering area held until the last build returns at the next reading, as for the others (X4).
	if w.Rules.ResetClock() == events.Clock_real_time {
		send("visitor", "", kinds.RegrowthChecked.New(new(events.RegrowthChecked)))
		settle()
	}
	return shown(t, r.plain, w.Freeze())
}
