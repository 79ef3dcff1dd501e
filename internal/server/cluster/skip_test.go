package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/stored"
)

func (r *rig) skip(from, through uint64) error {
	span := cluster.Span{From: from, Through: through}
	_, err := r.operator().PreviewSkip(r.Context(), span)
	if err != nil {
		return err
	}
	return r.operator().Skip(r.Context(), span, func([]string) {})
}

// poison is an entry that no follower can apply, since it names a design that none has.
func (r *rig) poison() []byte {
	proposed := r.oneEvent()
	hash := design.HashOf([]byte("never staged"))
	proposed.Batch.Events[0] = servicetest.Event(r, `{"level": "Forest", "design_set": {"staged": %q}}`, hash)
	return r.entry(proposed)
}

func TestAnOperatorSkipsAMessageThatStallsEveryFollower(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRig(t)
	r.node("a")
	b := r.node("b")
	r.expectSeq(1)
	r.awaitAgreement(2)
	b.Stop()

	// The blob ends a window, so a commits the first write of the message before it meets the poison.
	blob := r.entry(&stored.Proposed{BlobKind: uint32(store.PageBlob), Blob: []byte("a page")})
	from := r.inject(cluster.Semantics, r.entry(r.oneEvent()), blob, r.poison(), r.entry(r.oneEvent()))
	through := r.inject(cluster.Semantics, r.poison())
	r.awaitTrouble("a", fmt.Sprintf("message %d: ", from))

	skipped := make(chan error, 1)
	operator := r.operator()
	go func() {
		skipped <- operator.Skip(t.Context(), cluster.Span{From: from, Through: through}, func([]string) {})
	}()
	r.awaitTrouble("a", "held for")
	b.Resume()
	r.must(<-skipped)
	r.expectSeq(3)
	r.awaitAgreement(2)
	r.node("c")
	r.awaitAgreement(3)
}

func TestAMessageThatANodeHasAppliedIsNotSkipped(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRig(t)
	r.node("a")
	seq := r.inject(cluster.Semantics)
	r.expectSeq(1)
	if err := r.skip(seq, seq); err == nil || !strings.Contains(err.Error(), "has applied") {
		t.Errorf("skipping an applied message: %v", err)
	}
	if err := r.skip(seq+500, seq+500); err == nil || !strings.Contains(err.Error(), "has the messages") {
		t.Errorf("skipping a message that is yet to come: %v", err)
	}
	r.expectSeq(2)
}

func TestFollowersPassOverMalformedEntries(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRig(t)
	r.node("a")
	r.node("b")
	r.expectSeq(1)

	entries := [][]byte{{0xff}, {}}
	for _, spoil := range []func(*stored.Proposed){
		func(p *stored.Proposed) { p.Id = p.Id[:15] },
		func(p *stored.Proposed) { p.World = "" },
		func(p *stored.Proposed) { p.Batch = nil },
		func(p *stored.Proposed) { p.Batch.Events = nil },
		func(p *stored.Proposed) { p.Batch.Events = []*events.Event{{}} },
		func(p *stored.Proposed) { p.Decision = new(events.Decision) },
	} {
		proposed := r.oneEvent()
		spoil(proposed)
		entries = append(entries, r.entry(proposed))
	}
	page := func(data string) []byte {
		entries = append(entries, r.entry(&stored.Proposed{BlobKind: uint32(store.PageBlob), Blob: []byte(data)}))
		return design.HashOf([]byte(data)).Bytes()
	}
	joined := func(hashes ...[]byte) []byte {
		return r.entry(&stored.Proposed{Joined: &stored.Pieces{Hashes: hashes}})
	}
	const salt = "0123456789abcdef"
	short := page("short")
	sound := page(salt + string(r.entry(r.oneEvent())))
	nested := page(salt + string(joined(sound)))
	entries = append(entries, joined(), joined(short), joined([]byte("no hash")), joined(sound, sound), joined(nested))
	// Of these the first is a write, which uses the page up.
	entries = append(entries, joined(sound), joined(sound))

	r.inject(cluster.Semantics, entries...)
	r.expectSeq(3)
	r.awaitAgreement(2)
}

func TestNodesPassOverAMalformedReport(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRig(t)
	r.node("a")
	standings := []*stored.Standing{{}, {Partition: 2, Follower: new(events.Follower)}}
	report, err := (&stored.Report{Node: "x", Standings: standings}).MarshalVT()
	r.must(err)
	_, err = r.js.Publish(t.Context(), "coppice.cluster."+r.clusterID()+".report.x", report)
	r.must(err)
	r.awaitAgreement(1)
}
