package cluster_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/stored"
)

func (r *rig) firstStream() jetstream.Stream {
	r.Helper()
	stream, err := r.js.Stream(r.Context(), "COPPICE_PARTITION_000")
	r.must(err)
	return stream
}

func (r *rig) operator() *cluster.Operator {
	r.Helper()
	operator, err := cluster.NewOperator(r.Context(), r.client.Conn, "")
	r.must(err)
	return operator
}

// inject puts a proposal in the first partition's stream as a node of some version would, and returns its number.
func (r *rig) inject(version byte, entries ...[]byte) uint64 {
	r.Helper()
	proposal := &stored.Proposal{Proposer: 2, Time: time.Now().UnixMicro(), Entries: entries}
	data, err := proposal.MarshalVT()
	r.must(err)
	subject := r.firstStream().CachedInfo().Config.Subjects[0]
	ack, err := r.js.Publish(r.Context(), subject, slices.Concat([]byte("coppice"), []byte{version}, data))
	r.must(err)
	return ack.Sequence
}

func (r *rig) entry(proposed *stored.Proposed) []byte {
	r.Helper()
	entry, err := proposed.MarshalVT()
	r.must(err)
	return entry
}

// oneEvent is a write that adds one event to the log of inFirst.
func (r *rig) oneEvent() *stored.Proposed {
	event := servicetest.Event(r, `{"autosave_enabled": {"enabled": true}}`)
	batch := &events.Batch{Id: client.NewID(), Shard: "s", Events: []*events.Event{event}}
	return &stored.Proposed{World: inFirst, Id: ulid.MustParse(batch.Id).Bytes(), Batch: batch}
}

// expectSeq writes one event, which must get a given seq.
func (r *rig) expectSeq(want uint64) {
	r.Helper()
	if receipt := r.write(inFirst, r.oneEvent().Batch.Events...); receipt.Seq != want {
		r.Fatalf("the write got seq %d, want %d", receipt.Seq, want)
	}
}

func (r *rig) awaitTrouble(node, says string) {
	r.Helper()
	r.await(fmt.Sprintf("%s says %q", node, says), func(p *events.Partition) bool {
		return slices.ContainsFunc(p.Followers, func(f *events.Follower) bool {
			return f.Node == node && strings.Contains(f.Trouble, says)
		})
	})
}

// newEarlierRig has a first partition whose stream began under version 1, and a node a that has a file for it.
func newEarlierRig(t *testing.T) (*rig, *servicetest.Service) {
	r := newRig(t)
	r.node("other", 1)
	r.inject(1)
	data := t.TempDir()
	r.must((&store.Marker{Cluster: r.clusterID(), Partitions: 2}).Write(data))
	file, err := store.Open(store.PartitionDir(data, 0))
	r.must(err)
	r.must(file.Close())
	return r, servicetest.Start(t, r.options("a", data, 0))
}

func (r *rig) clusterID() string {
	control, err := r.js.Stream(r.Context(), "COPPICE_CLUSTER")
	r.must(err)
	return control.CachedInfo().Config.Metadata["coppice.id"]
}

func TestNewRulesBeginAtTheMarker(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r, a := newEarlierRig(t)
	r.awaitTrouble("a", "coppice cluster upgrade")
	if last := r.firstStream().CachedInfo().State.LastSeq; last != 1 {
		t.Fatalf("the stream has %d messages, so the node has published before the marker", last)
	}

	r.must(r.operator().Drain(t.Context()))
	r.inject(1, r.entry(r.oneEvent()))
	r.expectSeq(1)

	a.Stop()
	r.inject(1, r.entry(r.oneEvent()))
	a.Resume()
	r.expectSeq(2)

	r.node("b", 0)
	r.awaitAgreement(2)
	r.inject(1, r.entry(r.oneEvent()))
	a.Stop()
	r.expectSeq(3)
}

func TestANodeDecidesNoWriteOfAnEarlierVersion(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r, a := newEarlierRig(t)
	r.inject(1, r.entry(r.oneEvent()))
	r.must(r.operator().Drain(t.Context()))
	r.awaitHalt("a", "only an earlier release can decide")
	a.Stop()

	// The earlier release must still be able to drain the folder.
	dir := store.PartitionDir(a.Options.Data, 0)
	if _, err := os.Stat(dir + "/HALTED"); err == nil {
		t.Error("the halt would outlast a restart")
	}
	file, err := store.OpenExisting(dir, true)
	r.must(err)
	cursor, err := file.Cursor()
	r.must(err)
	r.must(new(stored.Cursor).UnmarshalVT(cursor))
	if heads := file.Heads(); len(heads) > 0 {
		t.Errorf("the node has written %v", heads)
	}
	r.must(file.Close())
}

func TestALaterVersionHaltsANode(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRig(t)
	r.node("a")
	r.expectSeq(1)
	r.inject(cluster.Semantics + 1)
	r.awaitHalt("a", "is from a later version of Coppice")
}
