package simulation

import (
	"context"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/replay"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// checkReplay plays the log from the end of some batch into a fork. That must end alike, or warn.
// The warning that the ends differ is not enough where nothing stood in the way.
func (r *run) checkReplay(t *rapid.T) {
	if !r.prompt {
		return
	}
	from := r.keptSeq(t)
	until := r.plain.w.Seq
	for from < until && r.plain.facts[from+1].BatchId == r.plain.facts[from].BatchId {
		from++
	}
	target := r.newWorld()
	t.Logf("replay %s after seq %d into %s", r.world, from, target)

	c := &client.Client{Direct: r.callAndSettle}
	fork, err := replay.Fork(r.ctx, c, r.world, from, until)
	must(t, err)
	forked := &events.Batch{Shard: "desk", Settle: true, Events: []*events.Event{kinds.WorldForked.New(fork)}}
	receipt, err := c.Write(r.ctx, target, forked)
	must(t, err)
	start, err := r.service.World(target, 0)
	must(t, err)
	// A fork decides at once what is due, which on real time its source leaves for up to a second (X4).
	ranAhead := start.Rules.ResetClock() == events.Clock_real_time && start.Seq > receipt.Seq
	report, err := replay.Play(r.ctx, c, replay.Stretch{Source: r.world, From: fork.AtSeq, Until: until, Target: target})
	must(t, err)

	end, err := r.service.World(target, 0)
	must(t, err)
	diff := cmp.Diff(shownAsPlayed(t, r.plain, end), shownAsPlayed(t, r.plain, r.plain.now()), protocmp.Transform())
	if (diff != "") != (len(report.Differing) > 0) {
		t.Fatalf("the replay says that %q differ, and it (-) ends so beside its source (+):\n%s", report.Differing, diff)
	}
	if diff != "" && !ranAhead && !r.mayDiffer(from, report) {
		t.Fatalf("the replay (-) ends unlike its source (+) for no known reason:\n%s\n%+v", diff, report)
	}
}

// mayDiffer lists the known reasons for a replay to end unlike its source.
func (r *run) mayDiffer(from uint64, report replay.Report) bool {
	// A fork has no slots. And a collection is logged under its map's main level, which its shard may be put out of.
	refused := slices.ContainsFunc(report.Issues, func(issue replay.Remark) bool {
		return issue.What == events.SlotNotFound || issue.What == events.NotAuthority
	})
	// Without the earlier autosaves, the fork's go into other slots.
	loadsAutosave := slices.ContainsFunc(r.plain.facts[from+1:], func(fact *events.Event) bool {
		return strings.HasPrefix(fact.GetSlotLoaded().GetSlot(), "autosave_")
	})
	return len(report.Lost) > 0 || refused || loadsAutosave || r.lagged > from
}

// callAndSettle stands in for the compactor that a batch with settle waits for.
func (r *run) callAndSettle(ctx context.Context, world, verb string, request, reply codec.Message) error {
	batch, isBatch := request.(*events.Batch)
	if !isBatch || !batch.Settle {
		return r.service.Call(ctx, world, verb, request, reply)
	}
	batch.Settle = false
	err := r.service.Call(ctx, world, verb, request, reply)
	r.service.Settle(ctx, world)
	return err
}
