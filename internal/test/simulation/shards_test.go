package simulation

import (
	"math"
	"slices"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection"
)

// expireLease has a lease run out, as the service would (H3).
func (r *run) expireLease(t *rapid.T) {
	before := r.plain.now()
	if before.Leases.Len() == 0 {
		return
	}
	name := pick(r.speaker(t), before.Leases.Keys()...)
	t.Logf("the lease of %s runs out", name)
	expiry := kinds.LeaseExpired.New(&events.LeaseExpired{Shard: string(name), Began: before.Leases.At(name)})
	decision := &events.Decision{Epoch: before.Epoch, Design: before.Manifest.Hash().String()}
	decision.Events = append(decision.Events, expiry)
	must(t, r.client.Call(r.ctx, r.world, "decide", decision, new(events.Receipt)))
	r.seen[kinds.LeaseExpired.Kind]++
	r.follow(t)

	after := r.plain.now()
	if held := after.Roster("", string(name)); len(held) > 0 || after.Leases.At(name) != 0 {
		t.Fatalf("the evicted shard still has its lease, or %v", held)
	}
	for _, level := range before.LevelsOf(string(name)) {
		if after.IsAway(level) && after.Level(level).Left == nil {
			t.Fatalf("the visit to %s has not ended", level)
		}
	}
}

// checkLeasedMark holds that the head, by which the service finds leases, tells of each.
func (r *run) checkLeasedMark(t *rapid.T, w *world.World) {
	mark := r.service.Store.Head(r.world).Leased
	if (mark != 0) != (w.Leases.Len() > 0) {
		t.Fatalf("the head's mark is %d, with %d leases", mark, w.Leases.Len())
	}
	for name, began := range w.Leases.All() {
		if began > mark {
			t.Fatalf("the lease of %s began at seq %d, after the head's mark %d", name, began, mark)
		}
	}
}

// checkShardsRead holds a read with a shard to where the plain fold had that shard (H6).
func (r *run) checkShardsRead(t *rapid.T) {
	s := r.speaker(t)
	request := &events.ReadRequest{Shard: pick(s, shards...), After: r.keptSeq(t), Limit: pick[uint32](s, 0, 3)}
	if r.service.Store.Head(r.world).Base == 0 && s.oneIn(3) {
		request.After = 0
	}
	var got, want []uint64
	for _, fact := range r.plain.facts[request.After+1:] {
		if isOfPlayer(fact) { // It never rides along with a level (W4).
			continue
		}
		levels := slices.Concat(
			r.plain.states[fact.Seq-1].LevelsOf(request.Shard), r.plain.states[fact.Seq].LevelsOf(request.Shard))
		arrives := slices.Contains(levels, kinds.ToLevel(fact))
		if !fact.ConcernsOneLevel() || slices.Contains(levels, fact.Level) || arrives {
			want = append(want, fact.Seq)
		}
	}
	for request.After < r.plain.w.Seq {
		page, err := r.client.Read(r.ctx, r.world, request)
		must(t, err)
		for _, fact := range page.Events {
			got = append(got, fact.Seq)
		}
		request.After = page.Through
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s reads the seqs %v, want %v", request.Shard, got, want)
	}
}

// checkUnlistedLevels holds that an update leaves the levels alone which it doesn't list (H7).
func checkUnlistedLevels(t *rapid.T, p *plain, fact *events.Event) {
	if fact.ChangesOnly == nil {
		return
	}
	before, after := p.states[fact.Seq-1], p.states[fact.Seq]
	var levels []string
	for _, level := range slices.Concat(before.Levels.Keys(), after.Levels.Keys()) {
		if !slices.Contains(fact.ChangesOnly.Levels, string(level)) {
			levels = append(levels, string(level))
		}
	}
	view := func(w *world.World) []*events.LevelState {
		state, _, err := projection.View(w, p, levels, projection.Position{}, math.MaxInt)
		must(t, err)
		return state.Levels
	}
	// New rules give a time to changes that had none, which is nothing that a shard shows.
	timeless := protocmp.IgnoreFields(new(events.InstanceState), "changed_at")
	if diff := cmp.Diff(view(before), view(after), protocmp.Transform(), timeless); diff != "" {
		t.Fatalf("seq %d changes a level that it doesn't list:\n%s", fact.Seq, diff)
	}
}

func isOfPlayer(fact *events.Event) bool {
	return fact.GetPlayerChanged() != nil || fact.GetValuesMended().GetOfPlayer() != ""
}
