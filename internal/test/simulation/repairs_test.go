package simulation

import (
	"regexp"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/kinds"
)

var (
	nothing   = regexp.MustCompile(`^$`)
	skinnedID = regexp.MustCompile(` id:\d+`)
	// ofHistory is what a record says of its own past, and of the time that a repair gives it anew (X8).
	ofHistory = regexp.MustCompile(` *(expires_at:\S*\d|changed_at:\S*\d|was:\{[^}]*\})`)
	// ofHistoryOrNumber is also the number that an update gave a thing, since it met a namesake that is gone again (U9).
	ofHistoryOrNumber = regexp.MustCompile(ofHistory.String() + `|~\d+`)
	orRemovalTime     = regexp.MustCompile(ofHistoryOrNumber.String() + `| *removed_at:\S*\d`)
)

// TestRepairsAreExact runs short histories without the other invariants, so that thousands of them fit in minutes:
//
//	go test ./internal/test/simulation -run RepairsAreExact -rapid.checks 10000
func TestRepairsAreExact(t *testing.T) {
	tally := map[string]int{}
	rapid.Check(t, func(t2 *rapid.T) {
		r := start(t.Context(), t2, map[*kinds.Kind]int{})
		r.tally = tally
		r.live(t2, 12, true)
		r.rollBackOnlyPlayer(t2)
		r.live(t2, 6, true)
		r.revert(t2)
		r.rollBackAndUndo(t2)
	})
	for _, check := range []string{"undone", "only player", "reverted", "copied", "levels watched"} {
		if t.Logf("%6d %s", tally[check], check); tally[check] == 0 && !t.Failed() {
			t.Errorf("no run has come to the check %q", check)
		}
	}
	t.Log(tally)
}

func (r *run) count(check string) {
	if r.tally != nil {
		r.tally[check]++
	}
}

// live takes at most so many steps of play, updates and resets. With upheavals there are also loads, drops and repairs.
func (r *run) live(t *rapid.T, most int, upheavals bool) {
	steps := []func(*rapid.T){r.playAnything, r.playAnything, r.travel, r.update, r.regrid, r.revisit}
	for _, theme := range themes {
		steps = append(steps, func(t *rapid.T) { r.play(t, theme) })
	}
	if upheavals {
		steps = append(steps, r.rollBackAndUndo, r.repairPinnedList, r.copyFromFork,
			func(t *rapid.T) { r.sendOne(t, traits.Verb_control) },
			func(t *rapid.T) { r.sendOne(t, traits.Verb_support) })
	}
	for range rapid.IntRange(most/3, most).Draw(t, "") {
		// Rapid favours the first of a list.
		steps[(rapid.IntRange(0, len(steps)-1).Draw(t, "")+int(r.plain.w.Seq))%len(steps)](t)
	}
}

// revisit has a level's areas reset.
func (r *run) revisit(t *rapid.T) {
	level := r.speaker(t).level()
	entry := func() *events.Event {
		return kinds.LevelEntered.In(&events.Event{Level: level}, &events.LevelEntered{Takeover: true})
	}
	r.send(t, shards[0], entry(), kinds.LevelLeft.In(&events.Event{Level: level}, new(events.LevelLeft)), entry())
}

// applyRepair previews and applies, while the compactor stands still. It returns nil if there is nothing to change.
func (r *run) applyRepair(t *rapid.T, verb string, request codec.Message) (preview, done *events.Rollback) {
	t.Logf("%s in %s at seq %d: %v", verb, r.world, r.plain.w.Seq, request)
	preview = new(events.Rollback)
	must(t, r.client.Call(r.ctx, r.world, verb, request, preview))
	for _, e := range preview.Changes {
		t.Logf("  %v", e)
	}
	for _, e := range preview.Conflicts {
		t.Logf("  conflict: %v", e)
	}
	if preview.ChangeCount == 0 {
		return preview, nil
	}
	request = proto.CloneOf(request)
	switch request := request.(type) {
	case *events.RollbackRequest:
		request.Plan, request.Id, request.Operator, request.Reason = preview.Plan, r.newID(), "desk", "ticket"
	case *events.RevertRequest:
		request.Plan, request.Id, request.Operator, request.Reason = preview.Plan, r.newID(), "desk", "ticket"
	}
	watcher := r.watch(t)
	done = new(events.Rollback)
	must(t, r.client.Call(r.ctx, r.world, verb, request, done))
	for _, issue := range done.Receipt.Issues {
		if issue.Code != events.IDInUse && issue.Code != events.NoGameClock {
			t.Fatalf("the repair wasn't applied as it was previewed: %v", issue)
		}
	}
	prompt := r.prompt
	r.prompt = false
	r.follow(t)
	r.prompt = prompt
	checkNoStrays(t, r.plain.now())
	checkVisitors(t, r.plain.now())
	r.checkWatcher(t, watcher)
	return preview, done
}

// endOfRepair returns the seq at which the repair ends that a seq is in, or else that seq.
func (r *run) endOfRepair(seq uint64) uint64 {
	facts := r.plain.facts
	isOfBatch := func(fact *events.Event) bool { return fact != nil && fact.BatchId == facts[seq].BatchId }
	if facts[slices.IndexFunc(facts, isOfBatch)].GetRolledBack() == nil {
		return seq
	}
	end := seq
	for end < r.plain.w.Seq && isOfBatch(facts[end+1]) {
		end++
	}
	return end
}

// checkUndo holds that the undo of a repair leaves an empty diff. It then has the repair stand again, or not.
func (r *run) checkUndo(t *rapid.T, before *world.World, done *events.Rollback) {
	if done == nil {
		return
	}
	preview, undone := r.applyRepair(t, "rollback", &events.RollbackRequest{Undo: done.Id})
	if preview.ConflictCount > 0 && hasLostVisitor(t, before) { // An update may have given its name to another.
		r.count("undone, with a conflict")
		return
	}
	if preview.ConflictCount > 0 {
		t.Fatalf("the undo has conflicts: %v", preview.Conflicts)
	}
	got, want := entriesOf(t, r.plain, r.plain.now()), entriesOf(t, r.plain, before)
	ignored := nothing
	if slices.ContainsFunc(undone.GetReceipt().GetIssues(), func(i *events.Issue) bool { return i.Code == events.IDInUse }) {
		ignored = skinnedID // A regrid has brought two with one id together (I11).
	}
	checkLines(t, "after a repair and its undo", texts(got, ignored, nil), texts(want, ignored, nil))
	r.count("undone")
	if undone != nil && r.speaker(t).oneIn(2) {
		r.applyRepair(t, "rollback", &events.RollbackRequest{Undo: undone.Id})
	}
}

func (r *run) rollBackAndUndo(t *rapid.T) {
	s := r.speaker(t)
	filter := &events.Filter{Only: &events.Selection{Players: []string{pick(s, players...)}}}
	if s.oneIn(2) {
		filter.Since = r.plain.facts[r.keptSeq(t)].Time
	}
	switch {
	case s.oneIn(4):
		filter.Only.Types = []string{pick(s, "actor_destroyed", "instance_removed", "actor_moved", "area_placed")}
	case s.oneIn(3):
		filter.Only.Actors = []string{s.actor()}
	}
	before := r.plain.now()
	_, done := r.applyRepair(t, "rollback", &events.RollbackRequest{Filter: filter, Force: s.oneIn(3)})
	r.checkUndo(t, before, done)
}

// repairPinnedList rolls back the only record of a whole list that has stayed with an earlier design (I8).
func (r *run) repairPinnedList(t *rapid.T) {
	setRules, felling := new(events.Event), new(events.Event)
	parse(t, `{"rules_set": `+rules(`"instances": {"mode": "whole_list"}`)+`}`, setRules)
	r.send(t, "designer", setRules)
	name := f("feller%d", r.plain.w.Seq)
	parse(t, f(`{"level": %q, "player": %q, "instance_removed": {"actor": "Foliage", "component": %q, "at": [100, 0, 0]}}`,
		cave, name, r.build.pines), felling)
	r.send(t, "feller", felling)
	r.build.nudge = 0.3 - r.build.nudge
	r.bind(t, nil)
	before := r.plain.now()
	filter := &events.Filter{Only: &events.Selection{Players: []string{name}}}
	_, done := r.applyRepair(t, "rollback", &events.RollbackRequest{Filter: filter})
	r.checkUndo(t, before, done)
}

// atTimeOf gives a state the clocks and the visits of another, so that the two can be compared as they are shown.
func atTimeOf(w, now *world.World) *world.World {
	w = w.Freeze().Thaw()
	w.Clocks = now.Clocks
	for _, name := range w.Levels.Keys() {
		level := w.EditLevel(string(name))
		level.Clock = now.Level(string(name)).Clock
		level.LastBuild = now.Level(string(name)).LastBuild
	}
	return w.Freeze()
}
