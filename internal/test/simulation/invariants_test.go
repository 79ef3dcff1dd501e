package simulation

import (
	"math"
	"slices"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/snapshot"
)

func checkEqual(t *rapid.T, what string, got, want *world.World) {
	t.Helper()
	if got, want := dump(got), dump(want); !slices.Equal(got, want) {
		t.Fatalf("%s (-) differs from the plain fold (+):\n%s", what, cmp.Diff(got, want))
	}
}

// checkPresent follows every step.
func (r *run) checkPresent(t *rapid.T) {
	served, err := r.service.World(r.world, 0)
	must(t, err)
	checkEqual(t, "the service's state", served, r.plain.now())
	checkPlayheads(t, served)
	r.checkLeasedMark(t, served)
	checkNoStrays(t, served)
	checkVisitors(t, served)
	checkUIDs(t, served)
	r.checkStreamingOrder(t)
}

// checkPast asks for a moment, which the service rebuilds from a base or a snapshot.
func (r *run) checkPast(t *rapid.T) {
	seq := r.keptSeq(t)
	served, err := r.service.World(r.world, seq)
	must(t, err)
	checkEqual(t, f("the state at seq %d", seq), served, r.plain.states[seq])
	r.checkStateRows(t, seq)
	r.checkAudit(t)
}

// checkSnapshot takes a snapshot at any seq, even within a batch, and folds the tail onto it.
func (r *run) checkSnapshot(t *rapid.T) {
	seq := rapid.Uint64Range(1, r.plain.w.Seq).Draw(t, "")
	packed, err := snapshot.Pack(r.plain.states[seq])
	must(t, err)
	w, err := snapshot.Unpack(packed, r.plain.designs)
	must(t, err)
	checkEqual(t, f("the snapshot at seq %d", seq), w, r.plain.states[seq])
	for _, fact := range r.plain.facts[seq+1:] {
		must(t, r.plain.fold(w, fact))
	}
	checkEqual(t, f("the snapshot at seq %d with its tail", seq), w, r.plain.now())
}

// checkSlots holds that every slot can still be loaded.
func (r *run) checkSlots(t *rapid.T) {
	for _, seq := range history.SlotSeqs(r.plain.now()) {
		served, err := r.service.World(r.world, seq)
		must(t, err)
		// A trim keeps no list of slots within a slot.
		got, want := served.Thaw(), r.plain.states[seq].Thaw()
		got.Saves, want.Saves = world.Saves{}, world.Saves{}
		checkEqual(t, f("the slot at seq %d", seq), got, want)
	}
}

// checkFork goes by what a shard would load, since a fork numbers everything anew.
func checkFork(t *rapid.T, source *plain, from, fork *world.World) {
	from = from.Thaw()
	if fork.WaitingCheckpoint == nil {
		for _, name := range from.WaitingTriggers() {
			record := from.Level(name.Level).Trigger(name.Trigger)
			if record.Fired {
				from.SetTrigger(name.Level, name.Trigger, record.Rearmed(from.Seq))
			}
		}
	}
	if diff := cmp.Diff(shown(t, source, fork), shown(t, source, from), protocmp.Transform()); diff != "" {
		t.Fatalf("the fork (-) differs from the plain fold (+):\n%s", diff)
	}
}

// shownAsPlayed leaves out the levels that are as designed, which one world may list and another not.
func shownAsPlayed(t *rapid.T, source *plain, w *world.World) *events.State {
	state := shown(t, source, w)
	state.Levels = slices.DeleteFunc(state.Levels, func(level *events.LevelState) bool {
		return level.SizeVT() == (&events.LevelState{Level: level.Level}).SizeVT()
	})
	return state
}

// shown returns a world's whole state, less what tells of its past.
func shown(t *rapid.T, source *plain, w *world.World) *events.State {
	var levels []string
	for level := range w.Levels.All() {
		levels = append(levels, string(level))
	}
	listing := records.Listing{Levels: levels, WithDesign: true, AllPlayers: true}
	state, _, err := records.Show(w, source.Designs(), listing, records.Position{}, math.MaxInt)
	must(t, err)
	state.Seq, state.Epoch = 0, 0
	for _, level := range state.Levels {
		level.ResetAreas = nil
	}
	return state
}

// checkAtomic holds that a batch is stored whole, or else not at all and with an answer that a retry gets too (W1).
// checkPresent then sees whether a refusal has left anything in the service's state.
func (r *run) checkAtomic(t *rapid.T, batch *events.Batch, receipt *events.Receipt, failure error) {
	for _, issue := range receipt.GetIssues() {
		if !issue.GetApplied() {
			t.Fatalf("an atomic batch was stored with %v", issue)
		}
	}
	if failure == nil {
		return
	}
	if seq := r.service.Store.Head(r.world).GetSeq(); seq != r.plain.w.Seq {
		t.Fatalf("a refused batch took the world from seq %d to %d", r.plain.w.Seq, seq)
	}
	_, again := r.client.Write(r.ctx, r.world, batch)
	if again == nil || again.Error() != failure.Error() {
		t.Fatalf("the batch got %v, and its retry %v", failure, again)
	}
}
