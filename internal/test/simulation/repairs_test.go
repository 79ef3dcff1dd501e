package simulation

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/things"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection"
)

var (
	nothing = regexp.MustCompile(`^$`)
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
	for _, check := range []string{"undone", "only player", "reverted"} {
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
		steps = append(steps, r.rollBackAndUndo,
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
	return preview, done
}

// checkUndo holds that the undo of a repair leaves an empty diff. It then has the repair stand again, or not.
func (r *run) checkUndo(t *rapid.T, before *world.World, done *events.Rollback) {
	if done == nil {
		return
	}
	preview, undone := r.applyRepair(t, "rollback", &events.RollbackRequest{Undo: done.Id})
	if preview.ConflictCount > 0 {
		t.Fatalf("the undo has conflicts: %v", preview.Conflicts)
	}
	got, want := entriesOf(t, r.plain, r.plain.now()), entriesOf(t, r.plain, before)
	checkLines(t, "after a repair and its undo", texts(got, nothing, nil), texts(want, nothing, nil))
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
	case s.oneIn(4):
		filter.Only.Actors = []string{s.actor()}
	}
	before := r.plain.now()
	_, done := r.applyRepair(t, "rollback", &events.RollbackRequest{Filter: filter, Force: s.oneIn(3)})
	r.checkUndo(t, before, done)
}

// rollBackOnlyPlayer has one new player play among updates and resets, and holds that no trace of that is left.
func (r *run) rollBackOnlyPlayer(t *rapid.T) {
	r.service.Settle(r.ctx, r.world)
	r.follow(t)
	moment := r.plain.now()
	name := f("eve%d", moment.Seq)
	r.players = []string{name}
	r.live(t, 9, false)
	r.players = players
	before := r.plain.now()
	filter := &events.Filter{Only: &events.Selection{Players: []string{name}}}
	preview, done := r.applyRepair(t, "rollback", &events.RollbackRequest{Filter: filter})
	want, wasReset := r.withoutPlayer(t, moment, before.Seq)
	// A regrid may bring unmatched records of others into the player's actor, or two records onto one stack.
	isRegridded := hasRegrid(before.Updates[len(moment.Updates):])
	if preview.ConflictCount > 0 && !wasReset && !isRegridded {
		t.Fatalf("nobody else has played, and yet there are conflicts: %v", preview.Conflicts)
	}
	if preview.ConflictCount == 0 && want != nil {
		got, want := entriesOf(t, r.plain, r.plain.now()), entriesOf(t, r.plain, want)
		got, want = withoutNth(got, isRegridded), withoutNth(want, isRegridded)
		if isRegridded { // It may also have merged the player's component with another's.
			isComponent := func(e entry) bool { return strings.HasPrefix(e.text, e.level+" component") }
			got, want = slices.DeleteFunc(got, isComponent), slices.DeleteFunc(want, isComponent)
		}
		ignored := ofHistoryOrNumber
		if moment.Rules.ResetClock() == events.Clock_game_time { // A removal is timed by the level that play has taken it to.
			ignored = orRemovalTime
		}
		checkLines(t, f("after rolling back all since seq %d", moment.Seq), texts(got, ignored, nil), texts(want, ignored, nil))
		r.count("only player")
	} else {
		r.count("only player, with a reset or an update in the way")
	}
	r.checkUndo(t, before, done)
}

func hasRegrid(updates []world.Update) bool {
	return slices.ContainsFunc(updates, func(u world.Update) bool { return len(u.Regridded()) > 0 })
}

// hasLostVisitor reports whether an actor is away from a home whose design lacks it. It then loses what it carries (C3).
func hasLostVisitor(t *rapid.T, w *world.World) bool {
	for name, level := range w.Levels.All() {
		for actor, record := range level.Actors.All() {
			live, err := w.FindActor(string(name), string(actor))
			must(t, err)
			if record.IsVisitor() && live.Design == nil {
				return true
			}
		}
	}
	return false
}

// withoutNth leaves out which of the added instances in one place each is, or of all. That depends on the others (I6).
func withoutNth(list []entry, ofAll bool) []entry {
	nth := regexp.MustCompile(`nth:\d+`)
	for i, e := range list {
		if ofAll || strings.Contains(e.text, "added") {
			list[i].text = nth.ReplaceAllString(e.text, "")
		}
	}
	return list
}

// withoutPlayer folds onto a moment all that has come since, but for what play did to records. It reports whether
// the service has dropped any record meanwhile, and returns nil if that would have gone otherwise without the play.
func (r *run) withoutPlayer(t *rapid.T, moment *world.World, through uint64) (_ *world.World, wasReset bool) {
	w := moment.Thaw()
	isExact := true
	for _, fact := range r.plain.facts[moment.Seq+1 : through+1] {
		kind := kinds.Of(fact)
		real := r.plain.states[fact.Seq-1]
		w.Seq, w.Clocks = real.Seq, real.Clocks
		isDecision := kind.Verb == traits.Verb_decide || fact.GetSlotSaved() != nil
		if isDecision && dropsRecords(real, r.plain.states[fact.Seq]) {
			wasReset = true
			isExact = isExact && isOfRecordsAsAt(moment, real, r.plain.states[fact.Seq])
		}
		if kind.Writes != traits.Writes_unspecified && fact.Shard != "" {
			continue
		}
		fact = proto.CloneOf(fact)
		if set := fact.GetDesignSet(); set != nil { // The service said these of the world that had the play.
			set.Detaches = true
			isExact = isExact && !hasLostVisitor(t, r.plain.states[fact.Seq])
			fact.PlayheadsAt = new(real.Clocks.Play)
		}
		keepUntouched(fact, moment.Seq)
		must(t, r.plain.fold(w, fact))
	}
	if !isExact {
		return nil, wasReset
	}
	return atTimeOf(w, r.plain.states[through]), wasReset
}

// keepUntouched cuts a decision down to the records that are still those of a moment.
func keepUntouched(fact *events.Event, moment uint64) {
	if e, is := kinds.Body(fact).(*events.ChangesUndone); is {
		e.Instances = slices.DeleteFunc(e.Instances, func(u *events.UndoneChange) bool { return u.Undoes > moment })
	}
	if e := fact.GetActorsReset(); e != nil {
		e.Actors = slices.DeleteFunc(e.Actors, func(u *events.UndoneActor) bool { return u.Undoes > moment })
		e.Detaches = true
	}
	if e := fact.GetToolsReset(); e != nil {
		isLater := func(u *events.UndoneTool) bool { return u.Undoes > moment }
		e.Areas = slices.DeleteFunc(e.Areas, isLater)
		e.Triggers = slices.DeleteFunc(e.Triggers, isLater)
	}
}

func dropsRecords(before, after *world.World) bool {
	for range things.ChangedSites(before, after) {
		return true
	}
	return false
}

// isOfRecordsAsAt reports whether a decision has dropped only what the player had left alone, or had made from nothing.
func isOfRecordsAsAt(moment, before, after *world.World) bool {
	was, then := things.In(before), things.In(moment)
	isUpdated := moment.Manifest != before.Manifest
	for site := range things.ChangedSites(before, after) {
		thing, _ := was.At(site)
		left := records.HoldingAt(after, site)
		if left.Record.Removed && !thing.Record.Removed { // It has left a whole list, which the play may have begun.
			return false
		}
		if thing.Owner.IsActor() && thing.Seq() <= moment.Seq { // The play may have taken it to this level.
			owner := was.Actor(thing.Owner)
			if owner.Seq() > moment.Seq || owner.Level != then.Actor(thing.Owner).Level {
				return false
			}
		}
		earlier := then.Find(&thing)
		isNew := max(thing.ID.Origin, thing.ID.Actor.Origin) > moment.Seq && thing.ID.Actor.Origin < 1<<60
		if thing.Seq() > moment.Seq && (earlier.HasRecord() || isUpdated && !isNew) {
			return false
		}
	}
	return true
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

// revert holds that a revert makes its part equal to the moment's, and touches nothing that is a stranger to the part.
func (r *run) revert(t *rapid.T) {
	if !slices.Equal(r.plain.w.Manifest.Levels(), slices.Sorted(slices.Values(r.build.levels()))) {
		return // Play has gone on in a fork of a moment with another build.
	}
	s := r.speaker(t)
	part, isInPart := s.part()
	before, seq := r.plain.now(), r.keptSeq(t)
	for seq < before.Seq && r.plain.facts[seq+1].Time.AsTime().Equal(r.plain.facts[seq].Time.AsTime()) {
		seq++ // Within a batch, a parent may be in its new level and the child not yet.
	}
	request := &events.RevertRequest{Reversion: &events.Reversion{Part: part, ToSeq: seq}}
	preview, done := r.applyRepair(t, "revert", request)
	moment, err := projection.UnderToday(before, r.plain, seq)
	must(t, err)
	then := entriesOf(t, r.plain, atTimeOf(moment, r.plain.now()))
	was, is := entriesOf(t, r.plain, before), entriesOf(t, r.plain, r.plain.now())

	if len(part.Shapes) > 0 { // One record anywhere has a whole list show all that is as designed.
		isAsDesigned := func(e entry) bool { return e.isListedAsDesigned }
		then, was, is = slices.DeleteFunc(then, isAsDesigned), slices.DeleteFunc(was, isAsDesigned), slices.DeleteFunc(is, isAsDesigned)
	}
	kin := kinOf(slices.Concat(then, was, r.build.designedKin()), isInPart)
	isStranger := func(e entry) bool {
		return !isInPart(e) && (e.actor == "Foliage" && len(e.places) > 0 || !kin[e.actor])
	}
	checkLines(t, "outside a revert's part", texts(is, nothing, isStranger), texts(was, nothing, isStranger))
	if preview.ConflictCount > 0 && len(part.Maps) > 1 {
		t.Fatalf("nothing can be in the way of the whole world's revert, but there is: %v", preview.Conflicts)
	}
	if preview.ConflictCount == 0 {
		// What an actor holds is wherever that is, and the actor itself may be outside the part.
		isSettled := func(e entry) bool {
			levels := r.build.levels()
			return isInPart(e) && (e.isActor || len(part.Shapes) == 0 ||
				slices.Equal(whereStanding(t, moment, levels, e.actor), whereStanding(t, r.plain.now(), levels, e.actor)))
		}
		checkLines(t, f("within the part, after a revert to seq %d", seq),
			texts(is, ofHistory, isSettled), texts(then, ofHistory, isSettled))
		r.count("reverted")
		var again events.Rollback
		must(t, r.client.Call(r.ctx, r.world, "revert", request, &again))
		if again.ChangeCount > 0 {
			t.Fatalf("a second revert would change %v", again.Changes)
		}
	} else {
		r.count("reverted, with a conflict")
	}
	r.checkUndo(t, before, done)
}

// part draws one, and returns it with the test of whether an entry is in it by itself.
func (s *speaker) part() (*events.Part, func(entry) bool) {
	level, x := s.level(), pick(s, places...)
	switch pick(s, "level", "near", "all", "actor") {
	case "level":
		return &events.Part{Levels: []string{level}}, func(e entry) bool { return e.level == level }
	case "near":
		sphere := &events.Shape_Sphere{Sphere: &events.Sphere{Center: []float64{x, 0, 0}, Radius: 60}}
		return &events.Part{Maps: []string{isle}, Shapes: []*events.Shape{{Kind: sphere}}}, func(e entry) bool {
			return e.level != cave && (e.level == "" || slices.Contains(s.build.levels(), e.level)) &&
				slices.ContainsFunc(e.places, func(at []float64) bool { return len(at) > 0 && math.Abs(at[0]-x) <= 60 })
		}
	case "actor":
		actor := pick(s, "Boat", "Rack", "Radio", "Foliage")
		return &events.Part{Actors: []string{actor}}, func(e entry) bool { return e.actor == actor }
	default:
		part := &events.Part{Maps: []string{isle, cave}, Players: players, GameRecords: true}
		return part, func(e entry) bool {
			return slices.Contains(s.build.levels(), e.level) || e.level == "" && !strings.Contains(e.text, `"eve`)
		}
	}
}

// designedKin lists the designed actors, which a state does only if they differ.
func (b build) designedKin() (list []entry) {
	places := map[string]float64{"Radio": 100, "Boat": 100, "Rack": 200, "Oar": 300, b.chest: 300, "Sword": 400}
	parents := map[string]string{"Oar": "Boat", "Sword": "Rack"}
	for name, x := range places {
		list = append(list, entry{actor: name, parent: parents[name], places: [][]float64{{x, 0, 0}}})
	}
	return list
}

// kinOf returns the names of the actors that have anything in a part, and of their parents and children.
func kinOf(list []entry, isInPart func(entry) bool) map[string]bool {
	kin := map[string]bool{}
	for grown := true; grown; {
		known := len(kin)
		for _, e := range list {
			if e.actor != "" && (isInPart(e) || kin[e.actor] || kin[e.parent]) {
				kin[e.actor] = true
				kin[cmp.Or(e.parent, e.actor)] = true
			}
		}
		grown = len(kin) > known
	}
	return kin
}
