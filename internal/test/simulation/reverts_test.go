package simulation

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection"
)

// revert holds that a revert makes its part equal to the moment's, and touches nothing that is a stranger to the part.
func (r *run) revert(t *rapid.T) {
	if !r.hasOwnBuild() {
		return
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
		wasInPart := slices.ContainsFunc(then, func(other entry) bool { return isInPart(other) && e.isPlantedAs(other) })
		return !isInPart(e) && !wasInPart && (e.actor == "Foliage" && len(e.places) > 0 || !kin[e.actor])
	}
	checkLines(t, "outside a revert's part", texts(is, nothing, isStranger), texts(was, nothing, isStranger))
	if preview.ConflictCount > 0 && len(part.Maps) > 1 && !hasVisitorUnderTakenName(t, moment) {
		t.Fatalf("nothing can be in the way of the whole world's revert, but there is: %v", preview.Conflicts)
	}
	if preview.ConflictCount == 0 {
		// What an actor holds is wherever that is, and the actor itself may be outside the part.
		isSettled := func(e entry) bool {
			levels := r.build.levels()
			return isInPart(e) && (e.isActor || len(part.Shapes) == 0 ||
				slices.Equal(whereStanding(t, moment, levels, e.actor), whereStanding(t, r.plain.now(), levels, e.actor)))
		}
		ignored := ofHistoryOrNumber
		if now := r.plain.now().Clocks; moment.Clocks.Play > now.Play || moment.Clocks.Game > now.Game {
			ignored = orRemovalTime
		}
		for _, id := range sharedIDs(moment) { // Only one of them has it after a repair (I11).
			ignored = regexp.MustCompile(f(`%s| id:%d\b`, ignored, id))
		}
		if hasRegrid(before.Updates[len(r.plain.states[seq].Updates):]) { // It may have stacked added instances (R6).
			is, then = withoutNth(is, false), withoutNth(then, false)
		}
		got := texts(r.withoutListDesigns(t, is, moment), ignored, isSettled)
		want := texts(r.withoutListDesigns(t, then, moment), ignored, isSettled)
		checkLines(t, f("within the part, after a revert to seq %d", seq), got, want)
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

// hasVisitorUnderTakenName reports whether an actor visits a level whose design has got its name since it came.
// Once it has left, no repair can move it back there (M7).
func hasVisitorUnderTakenName(t *rapid.T, w *world.World) bool {
	for name, level := range w.Levels.All() {
		designed, err := w.Manifest.Level(string(name))
		must(t, err)
		for actor, record := range level.Actors.All() {
			if record.IsVisitor() && designed.Actor(string(actor)) != nil {
				return true
			}
		}
	}
	return false
}

// sharedIDs lists the skinned ids that an update has given to two added instances of one component.
func sharedIDs(w *world.World) (shared []int32) {
	for _, level := range w.Levels.All() {
		for _, table := range level.Tables.All() {
			for key, record := range table.Records(world.Added).All() {
				id := record.Detail.SkinnedID()
				if id == nil {
					continue
				}
				if first, _ := table.AddedWithID(*id); first != key {
					shared = append(shared, *id)
				}
			}
		}
	}
	return shared
}

// liftOrNudge is how far an update may have moved a design instance: up, or along x.
var liftOrNudge = regexp.MustCompile(`( at:\d00)(?:\.3)?(\s+at:0\s+at:)[05]\b`)

// withoutListDesigns hides how two designs differ, where a whole list has stayed with another than the moment's (I8).
// A revert leaves that as it is (R6). What play did still shows, as does any instance that both designs have.
func (r *run) withoutListDesigns(t *rapid.T, list []entry, moment *world.World) []entry {
	now := r.plain.now()
	list = slices.Clone(list)
	for name, level := range now.Levels.All() {
		for id, table := range level.Tables.All() {
			other := moment.Level(string(name)).Tables.At(id)
			if !table.Whole || other == nil || other.Basis.Fingerprint == table.Basis.Fingerprint {
				continue
			}
			prefix := f("%s listed %s/%s/%s ", name, id.Actor, id.Component, id.Mesh)
			is, was := r.designedAlongX(t, now, string(name), id), r.designedAlongX(t, moment, string(name), id)
			list = slices.DeleteFunc(list, func(e entry) bool {
				if !e.isListedAsDesigned || !strings.HasPrefix(e.text, prefix) {
					return false
				}
				x := math.Round(e.places[0][0])
				return is[x] != was[x]
			})
			for i, e := range list {
				// Under another mesh, the list's records are unmatched.
				if strings.HasPrefix(strings.Replace(e.text, " unmatched ", " listed ", 1), prefix) {
					list[i].text = liftOrNudge.ReplaceAllString(e.text, "${1}${2}0")
				}
			}
		}
	}
	return list
}

// designedAlongX returns where the design that a table goes by has instances, to the centimetre.
func (r *run) designedAlongX(t *rapid.T, w *world.World, level string, id world.TableID) map[float64]bool {
	binding, err := w.Bind(level, id.Actor, id.Component)
	must(t, err)
	basis, err := binding.BasisOf(w.Level(level).Tables.At(id), r.plain.designs)
	must(t, err)
	designed := map[float64]bool{}
	for i := 0; basis != nil && i < basis.Len(); i++ {
		designed[math.Round(basis.Key(i).At.Slice()[0])] = true
	}
	return designed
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

// copyFromFork copies a part of a fork of an earlier moment. Whatever the offset, the
// world stays whole, all that play had made there arrives, and an undo takes it away again.
func (r *run) copyFromFork(t *rapid.T) {
	if !r.hasOwnBuild() {
		return
	}
	s := r.speaker(t)
	before, seq, fork := r.plain.now(), r.endOfRepair(r.keptSeq(t)), r.newWorld()
	if r.plain.states[seq].Manifest != before.Manifest {
		seq = before.Seq
	}
	forking := kinds.WorldForked.New(&events.WorldForked{World: r.world, AtSeq: seq})
	_, err := r.client.Write(r.ctx, fork, &events.Batch{Id: r.newID(), Shard: "desk", Events: []*events.Event{forking}})
	must(t, err)
	wanted := &events.Reversion{FromWorld: fork, ToSeq: 1, Part: &events.Part{Levels: r.build.levels()}}
	shift := pick(s, 0.0, 100, -1000)
	wanted.Offset = []float64{shift, 0, 0}
	preview, done := r.applyRepair(t, "revert", &events.RevertRequest{Reversion: wanted, Force: true})
	if !slices.ContainsFunc(preview.Conflicts, (*events.RollbackEntry).GetStays) {
		arrived := spawnedIn(r.plain.now(), r.build.levels(), 0)
		missing := without(spawnedIn(r.plain.states[seq], r.build.levels(), shift), arrived)
		checkLines(t, "not copied", missing, nil)
		r.count("copied")
	}
	r.checkUndo(t, before, done)
}

// spawnedIn lists the spawned actors of some levels, as they would be after a shift along x.
func spawnedIn(w *world.World, levels []string, shift float64) (lines []string) {
	for _, level := range levels {
		for _, record := range w.Level(level).Actors.All() {
			if state := record.State; state.Spawned {
				lines = append(lines, f("%s at %g with %d values", state.Class, state.At[0]+shift, len(state.Values)))
			}
		}
	}
	return lines
}

// hasOwnBuild is false if play has gone on in a fork of a moment that had another.
func (r *run) hasOwnBuild() bool {
	return slices.Equal(r.plain.w.Manifest.Levels(), slices.Sorted(slices.Values(r.build.levels())))
}
