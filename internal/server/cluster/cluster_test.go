package cluster_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/bus/embedded"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/storage/repair"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Of two partitions, these worlds are in the first and in the second.
var inFirst, inSecond = worldIn(0), worldIn(1)

func worldIn(p int) string {
	for n := 0; ; n++ {
		if name := fmt.Sprint("w", n); store.PartitionOf(name, 2) == p {
			return name
		}
	}
}

// rig is a cluster of two partitions on one broker. The fault suite has three.
type rig struct {
	*testing.T
	url    string
	client *client.Client
	js     jetstream.JetStream
}

func newRig(t *testing.T) *rig {
	broker, err := embedded.Start(embedded.Options{Listen: "127.0.0.1:0", StoreDir: t.TempDir()})
	r := &rig{T: t}
	r.must(err)
	t.Cleanup(broker.Close)
	r.url, r.client = broker.URL(), servicetest.Connect(t, broker.URL())
	r.js, err = jetstream.New(r.client.Conn)
	r.must(err)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) options(node, data string, follow ...int) ingest.Options {
	return ingest.Options{Data: data, NATS: r.url, Cluster: cluster.Options{On: true, Node: node, Partitions: 2, Follow: follow, Replicas: 1}}
}

func (r *rig) node(name string, follow ...int) *servicetest.Service {
	return servicetest.Start(r.T, r.options(name, "", follow...))
}

func (r *rig) write(world string, list ...*events.Event) *events.Receipt {
	r.Helper()
	receipt, err := r.client.Write(r.Context(), world, &events.Batch{Shard: "s", Events: list})
	r.must(err)
	return receipt
}

func (r *rig) tick(world string) {
	r.write(world, servicetest.Event(r, `{"clock_advanced": {"play_time": 1}}`))
}

// await waits until the first partition stands as wanted.
func (r *rig) await(what string, holds func(*events.Partition) bool) {
	r.Helper()
	servicetest.Eventually(r, what, func() bool {
		var status events.Cluster
		r.must(r.client.Call(r.Context(), bus.NoWorld, "cluster", new(events.ClusterRequest), &status))
		return holds(status.Partitions[0])
	})
}

func (r *rig) awaitAgreement(followers int) {
	r.Helper()
	r.await("the followers agree", func(p *events.Partition) bool {
		return len(p.Followers) == followers && !slices.ContainsFunc(p.Followers, func(f *events.Follower) bool {
			return f.State != events.FollowerState_serving || len(f.Agrees) != followers-1
		})
	})
}

func (r *rig) awaitHalt(node, says string) {
	r.Helper()
	r.await(node+" halts, saying "+says, func(p *events.Partition) bool {
		return slices.ContainsFunc(p.Followers, func(f *events.Follower) bool {
			return f.Node == node && f.State == events.FollowerState_halted && strings.Contains(f.Trouble, says)
		})
	})
}

func (r *rig) sameState(want *events.State, world string) {
	r.Helper()
	got, err := r.client.State(r.Context(), world, new(events.StateRequest))
	r.must(err)
	if len(want.Levels) == 0 || !proto.Equal(&events.State{Levels: want.Levels}, &events.State{Levels: got.Levels}) {
		r.Fatalf("%s has another state:\n%.1000s", world, cmp.Diff(want.Levels, got.Levels, protocmp.Transform()))
	}
}

// forest gives a world a design that was staged for no world in particular, and fells some of it.
func (r *rig) forest(world string, stems int) *events.State {
	design, keys := servicetest.Forest(1, 2, stems+10)
	hash, err := r.client.StageDesign(r.Context(), bus.NoWorld, design, nil)
	r.must(err)
	r.write(world, servicetest.Event(r, `{"level": "Forest", "design_set": {"staged": %q}}`, hash))
	for some := range slices.Chunk(keys[:stems], 5000) {
		r.write(world, servicetest.FellAll(some)...)
	}
	state, err := r.client.State(r.Context(), world, new(events.StateRequest))
	r.must(err)
	return state
}

func TestAWorldsPartitionIsPinned(t *testing.T) {
	if got := []int{store.PartitionOf("demo", 8), store.PartitionOf("eu-1", 8), store.PartitionOf("demo", 256)}; !slices.Equal(got, []int{4, 3, 132}) {
		t.Error(got)
	}
}

// Each node has one partition, so half of the requests are passed on, and all that joins two worlds crosses between them.
func TestWorkAcrossPartitions(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRig(t)
	r.node("a", 0)
	r.node("b", 1)
	const stems = 30_000 // The design, the fork's state and the rollback are each larger than a message.
	state := r.forest(inFirst, stems)
	r.write(inSecond, servicetest.Event(t, `{"world_forked": {"world": %q}}`, inFirst))
	r.sameState(state, inSecond)

	var exported bytes.Buffer
	_, err := r.client.Backup(t.Context(), inSecond, new(events.BackupRequest), &exported)
	r.must(err)
	_, err = r.client.Import(t.Context(), "copy", &exported)
	r.must(err)
	r.must(r.client.Call(t.Context(), "copy", "trim", &events.TrimRequest{Before: timestamppb.Now(), Apply: true}, new(events.Trim)))
	r.sameState(state, "copy")

	request := &events.RollbackRequest{Filter: &events.Filter{Only: &events.Selection{Players: []string{"p7"}}}}
	preview, err := r.client.Rollback(t.Context(), inFirst, request)
	r.must(err)
	request.Plan, request.Id, request.Operator, request.Reason = preview.Plan, client.NewID(), "desk", "test"
	if done, err := r.client.Rollback(t.Context(), inFirst, request); err != nil || done.ChangeCount != stems || len(done.Receipt.Issues) > 0 {
		t.Fatal(done.GetReceipt(), err)
	}
	if after, err := r.client.State(t.Context(), inFirst, new(events.StateRequest)); err != nil || len(after.Levels) > 0 {
		t.Errorf("after the rollback: %.200v, %v", after, err)
	}
	if list, err := r.client.Worlds(t.Context(), new(events.WorldsRequest)); err != nil || len(list.Worlds) != 3 || list.Worlds[0].World != "copy" {
		t.Errorf("the worlds are %v, %v", list, err)
	}
}

func TestARevertCopiesFromAnotherPartition(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.node("a", 0)
	r.node("b", 1)
	source, own := r.forest(inSecond, 100), r.forest(inFirst, 100)
	revert := func(world string, wanted *events.Reversion) {
		t.Helper()
		wanted.Part = &events.Part{Levels: []string{servicetest.Level}}
		request := &events.RevertRequest{Reversion: wanted}
		preview, err := r.client.Revert(t.Context(), world, request)
		r.must(err)
		request.Plan, request.Id, request.Operator, request.Reason = preview.Plan, client.NewID(), "desk", "test"
		if done, err := r.client.Revert(t.Context(), world, request); err != nil || done.ChangeCount != 100 {
			t.Fatal(done.GetChangeCount(), err)
		}
	}
	revert(inFirst, &events.Reversion{ToSeq: 1})
	if after, err := r.client.State(t.Context(), inFirst, new(events.StateRequest)); err != nil || len(after.Levels) > 0 {
		t.Errorf("after the revert: %.200v, %v", after, err)
	}
	revert(inFirst, &events.Reversion{FromWorld: inSecond, ToSeq: source.Seq})
	r.sameState(own, inFirst)
}

func TestADeadNodeHoldsTrimmingUntilItIsRetiredAndANewOneCopies(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRig(t)
	a, b, c := r.node("a"), r.node("b"), r.node("c")
	state := r.forest(inFirst, 100)
	r.awaitAgreement(3)
	r.await("the stream is trimmed", func(p *events.Partition) bool { return p.First > 1 })
	retire := func(apply bool) error {
		return r.client.Call(t.Context(), bus.NoWorld, "cluster", &events.ClusterRequest{Retire: "c", Apply: apply}, new(events.Cluster))
	}
	if err := retire(true); !client.HasCode(err, events.Invalid) {
		t.Errorf("retiring a live node: %v", err)
	}
	c.Stop()
	for range 5 {
		r.tick(inFirst)
	}
	servicetest.Eventually(t, "c can be retired", func() bool { return retire(false) == nil })
	var held uint64
	r.await("the stream has what c lacks", func(p *events.Partition) bool {
		held = p.Followers[2].Applied
		return p.First <= held+1 && p.Last > held+1
	})
	r.must(retire(true))
	r.await("the stream is trimmed past c", func(p *events.Partition) bool { return p.First > held+1 })

	c.Resume()
	r.awaitHalt("c", "hole")
	c.Stop()
	r.must(os.RemoveAll(c.Options.Data))
	c.Resume()
	r.tick(inFirst)
	r.awaitAgreement(3)
	a.Stop()
	b.Stop()
	r.sameState(state, inFirst)
}

func TestAFollowerThatDivergesStops(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRig(t)
	nodes := []*servicetest.Service{r.node("a"), r.node("b"), r.node("c")}
	r.tick(inFirst)
	r.awaitAgreement(3)
	nodes[2].Stop()
	s, err := store.OpenExisting(store.PartitionDir(nodes[2].Options.Data, 0), false)
	r.must(err)
	run := s.NewRun(inFirst)
	r.must(run.Append(&stored.Record{Seq: 2, Epoch: 1, Events: []*events.Event{servicetest.Event(t, `{"regrowth_checked": {}}`)}}))
	r.must(errors.Join(s.Commit([]*store.Run{run}), s.Close()))
	r.tick(inFirst)
	nodes[2].Resume()
	r.awaitHalt("c", "differs from that of a and b")

	nodes[2].Stop()
	nodes[2].Resume()
	r.awaitHalt("c", "differs")
	for range 20 { // Whichever node takes the request, c's copy doesn't answer.
		if log := servicetest.Log(t, r.client, inFirst, 0); len(log) != 2 {
			t.Fatal(log)
		}
	}
}

func TestAStreamThatIsMadeAgainHaltsItsFollowers(t *testing.T) {
	long.Test(t)
	for name, change := range map[string]func(*jetstream.StreamConfig){
		"as it was":            func(*jetstream.StreamConfig) {},
		"without its identity": func(c *jetstream.StreamConfig) { c.Metadata = nil },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			a := r.node("a")
			state := r.forest(inFirst, 10)
			stream, err := r.js.Stream(t.Context(), "COPPICE_PARTITION_000")
			r.must(err)
			config := stream.CachedInfo().Config
			change(&config)
			r.must(r.js.DeleteStream(t.Context(), config.Name))
			_, err = r.js.CreateStream(t.Context(), config)
			r.must(err)

			hasty := &client.Client{Conn: r.client.Conn, Patience: time.Nanosecond}
			if receipt, err := hasty.Write(t.Context(), inFirst, &events.Batch{Shard: "s", Events: []*events.Event{servicetest.Event(t, `{"regrowth_checked": {}}`)}}); !client.Retryable(err) {
				t.Fatalf("a write to the new stream: %v, %v", receipt, err)
			}
			r.awaitHalt("a", "made anew")
			if _, err := hasty.State(t.Context(), inFirst, new(events.StateRequest)); err == nil || !strings.Contains(err.Error(), "made anew") {
				t.Errorf("a read: %v", err)
			}
			r.tick(inSecond)

			// The way back is a new cluster, from the node's own folder.
			a.Stop()
			var backup bytes.Buffer
			r.must(repair.Dump(a.Options.Data, &backup))
			moveIntoCluster(t, backup.Bytes()).sameState(state, inFirst)
		})
	}
}

// moveIntoCluster returns a new cluster of which only a node that started empty is still running.
func moveIntoCluster(t *testing.T, backup []byte) *rig {
	r, file, data := newRig(t), filepath.Join(t.TempDir(), "backup"), t.TempDir()
	r.must(os.WriteFile(file, backup, 0o600))
	_, err := repair.Seed(t.Context(), data, 2, repair.Restoring{Files: []string{file}})
	r.must(err)
	first := servicetest.Start(t, r.options("first", data))
	r.node("second")
	r.awaitAgreement(2)
	first.Stop()
	return r
}

func TestASingleNodesDataMovesIntoACluster(t *testing.T) {
	long.Test(t)
	t.Parallel()
	alone := servicetest.Start(t, ingest.Options{})
	before := &rig{T: t, client: alone.Client}
	states := []*events.State{before.forest(inFirst, 10), before.forest(inSecond, 20)}
	batch := &events.Batch{Shard: "s", Events: []*events.Event{servicetest.Event(t, `{"slot_saved": {"slot": "s"}}`)}}
	_, err := alone.Client.Write(t.Context(), inFirst, batch)
	before.must(err)
	alone.Stop()
	var backup bytes.Buffer
	before.must(repair.Dump(alone.Options.Data, &backup))

	r := moveIntoCluster(t, backup.Bytes())
	r.sameState(states[0], inFirst)
	r.sameState(states[1], inSecond)
	if receipt, err := r.client.Write(t.Context(), inFirst, batch); err != nil || !receipt.Duplicate {
		t.Errorf("a batch from before the move, sent again: %v, %v", receipt, err)
	}
}

func TestANodeRefusesToStart(t *testing.T) {
	t.Parallel()
	r, elsewhere := newRig(t), newRig(t)
	a, foreign, alone := r.node("a"), elsewhere.node("z"), servicetest.Start(t, ingest.Options{})
	foreign.Stop()
	refused := func(says string, options ingest.Options) {
		t.Helper()
		options.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
		if s, err := ingest.Start(options); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
			if err == nil {
				r.must(s.Close())
			}
		}
	}
	three := r.options("b", t.TempDir())
	three.Cluster.Partitions = 3
	refused("the cluster has 2 partitions", three)
	refused("another cluster", r.options("b", foreign.Options.Data))
	refused("this NATS doesn't know", newRig(t).options("z", foreign.Options.Data))
	refused("runs alone", r.options("b", alone.Options.Data))
	refused("is running already", r.options("a", t.TempDir()))
	refused("partitions are 0 to 1", r.options("b", t.TempDir(), 2))
	refused("start it with --cluster", ingest.Options{Data: foreign.Options.Data, Listen: "127.0.0.1:0"})
	refused("already answers", ingest.Options{Data: t.TempDir(), NATS: r.url})
	beside := r.options("b", t.TempDir())
	beside.NATS = alone.URL()
	refused("without --cluster", beside)
	replicated := r.options("b", t.TempDir())
	replicated.Cluster.Replicas = 0
	refused("num_replicas", replicated)

	a.Stop()
	stream, err := r.js.Stream(t.Context(), "COPPICE_PARTITION_001")
	r.must(err)
	config := stream.CachedInfo().Config
	config.MaxAge, config.MaxBytes, config.Discard = time.Hour, 1<<20, jetstream.DiscardOld
	_, err = r.js.UpdateStream(t.Context(), config)
	r.must(err)
	refused("COPPICE_PARTITION_001 is unsafe: max_age must be 0, discard must be new", a.Options)
}
