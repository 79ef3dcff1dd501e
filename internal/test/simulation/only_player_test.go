package simulation

import (
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/things"
	"github.com/coppice/coppice/internal/wire/kinds"
)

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
			isComponent := func(e entry) bool { return e.isListedAsDesigned || strings.HasPrefix(e.text, e.level+" component") }
			got, want = slices.DeleteFunc(got, isComponent), slices.DeleteFunc(want, isComponent)
		}
		if slices.ContainsFunc(r.plain.facts[moment.Seq+1:], isShownAgain) { // That keeps only a standing trigger's firing (R4).
			isBell := func(e entry) bool { return strings.Contains(e.text, `"Bell"`) }
			got, want = slices.DeleteFunc(got, isBell), slices.DeleteFunc(want, isBell)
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

func isShownAgain(fact *events.Event) bool {
	return fact.GetLevelEntered().GetBy() == events.Entry_shown_again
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
		actual := r.plain.states[fact.Seq-1]
		w.Seq, w.Clocks = actual.Seq, actual.Clocks
		isDecision := kind.Verb == traits.Verb_decide || fact.GetSlotSaved() != nil
		if isDecision && dropsRecords(actual, r.plain.states[fact.Seq]) {
			wasReset = true
			isExact = isExact && isOfRecordsAsAt(moment, actual, r.plain.states[fact.Seq])
		}
		if kind.Writes != traits.Writes_unspecified && fact.Shard != "" {
			continue
		}
		fact = proto.CloneOf(fact)
		if set := fact.GetDesignSet(); set != nil { // The service said these of the world that had the play.
			set.Detaches = true
			isExact = isExact && !hasLostVisitor(t, r.plain.states[fact.Seq])
			fact.PlayheadsAt = new(actual.Clocks.Play)
		}
		keepUntouched(fact, moment.Seq)
		unswept := w.Freeze()
		renumber(fact, unswept.Level(fact.Level))
		must(t, r.plain.fold(w, fact))
		// A save may drop unmatched records that the play had got to first.
		isExact = isExact && (fact.GetSlotSaved() == nil || w.Counts.Entries == unswept.Counts.Entries)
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

// renumber has a decision name its records as a level does. An update may have numbered one for the play's sake (U9).
func renumber(fact *events.Event, level *world.Level) {
	for _, undone := range fact.GetActorsReset().GetActors() {
		undone.Actor = nameIn(level.Actors, undone.Actor, func(a *world.Actor) bool { return a.Seq == undone.Undoes })
	}
	for _, undone := range fact.GetToolsReset().GetAreas() {
		undone.Name = nameIn(level.Areas, undone.Name, func(a *world.Area) bool { return a.Seq == undone.Undoes })
	}
	for _, undone := range fact.GetToolsReset().GetTriggers() {
		undone.Name = nameIn(level.Triggers, undone.Name, func(t *world.Trigger) bool { return t.Seq == undone.Undoes })
	}
}

// nameIn returns the name of the record that is meant, if that differs from a name only by its number.
func nameIn[R any](all cow.Map[world.Name, R], name string, isMeant func(R) bool) string {
	if record, has := all.Get(world.Name(name)); has && isMeant(record) {
		return name
	}
	for other, record := range all.All() {
		if records.Unnumbered(string(other)) == records.Unnumbered(name) && isMeant(record) {
			return string(other)
		}
	}
	return name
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
