//go:build unix

package e2e

import (
	"context"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/storage/repair"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/servicetest"
)

var rounds = flag.Int("rounds", 1, "how often a cluster goes through each kind of fault")

// counter is a world whose seq each append raises by one, with the history of its appends and reads.
type counter struct {
	mu      sync.Mutex
	history []porcupine.Operation
	stop    func()
}

var counterModel = porcupine.Model{
	Init: func() any { return uint64(1) },
	Step: func(state, isAppend, seq any) (bool, any) {
		if isAppend.(bool) {
			state = state.(uint64) + 1
		}
		return state == seq, state
	},
}

// startCounter gives each of its clients a connection of its own, and so perhaps another broker.
func startCounter(t *testing.T, urls string) *counter {
	const world, clients = "counter", 4
	bump := func(c *client.Client) (*events.Receipt, error) {
		return c.Write(t.Context(), world, &events.Batch{Shard: "s", Events: []*events.Event{servicetest.Event(t, `{"autosave_enabled": {"enabled": true}}`)}})
	}
	if _, err := bump(servicetest.Connect(t, urls)); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	h, began := &counter{stop: func() { cancel(); running.Wait() }}, time.Now()
	for n := range clients {
		c, pace := servicetest.Connect(t, urls), time.NewTicker(5*time.Millisecond)
		running.Go(func() {
			defer pace.Stop()
			for i := n; ctx.Err() == nil; i++ {
				<-pace.C
				op := porcupine.Operation{ClientId: n, Input: i%2 == 0, Call: int64(time.Since(began))}
				var answer interface{ GetSeq() uint64 }
				var err error
				if i%2 == 0 {
					answer, err = bump(c)
				} else {
					answer, err = c.Read(t.Context(), world, &events.ReadRequest{Limit: 1})
				}
				if err != nil {
					t.Error(err)
					return
				}
				op.Output, op.Return = answer.GetSeq(), int64(time.Since(began))
				h.mu.Lock()
				h.history = append(h.history, op)
				h.mu.Unlock()
			}
		})
	}
	t.Cleanup(h.stop)
	return h
}

func signal(t testing.TB, d *daemon, s syscall.Signal) {
	if err := d.Process.Signal(s); err != nil {
		t.Fatal(err)
	}
}

func TestAClusterLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	f, network := startCabledFleet(t, "always", 3, "--partitions", "2", "--feed", "--retain", retain)
	for i := range f.nodes {
		f.clocks = append(f.clocks, newWallClock(t))
		f.startNode(i)
	}
	f.client = servicetest.Connect(t, f.urls)
	f.awaitAgreement()
	load := startLoad(t, f.client, *seed, 3, 2)
	market := openMarket(t, f.client, "market", *seed)
	history := startCounter(t, f.urls)
	random := rand.New(rand.NewPCG(*seed, 1))
	s := &saboteur{t: t, fleet: f, network: network, load: load, random: random}
	faults := s.faults()
	dealt := tally{}
	for round := 0; round < *rounds && !load.hasFailed(); round++ {
		for _, i := range random.Perm(len(faults)) {
			fault := faults[i]
			began := time.Now()
			t.Logf("%s: begins", fault.kind)
			fault.deal()
			ended := time.Now()
			f.awaitAgreement()
			dealt[fault.kind]++
			t.Logf("%s: lasted %.1f s, and the nodes agreed %.1f s later",
				fault.kind, ended.Sub(began).Seconds(), time.Since(ended).Seconds())
			load.await(t, 30+random.IntN(100))
		}
		s.setClocksRight()
	}
	history.stop()
	must(t, load.audit(t, f.client))
	must(t, market.audit(t, f.client))
	for _, ledger := range load.ledgers {
		must(t, checkRecovered(t, f.client, ledger.world))
	}
	if !porcupine.CheckOperations(counterModel, history.history) {
		t.Error("the history of appends and reads is not linearizable")
	}
	if feed := servicetest.FeedStream(t, f.client).CachedInfo().Config; feed.Replicas != 3 || feed.Compression != jetstream.NoCompression {
		t.Errorf("the feed has %d replicas and compression %v", feed.Replicas, feed.Compression)
	}
	for _, ledger := range load.ledgers {
		servicetest.ReadFeed(t, f.client, ledger.world).Expect(servicetest.Rows(t, f.client, ledger.world, new(events.RowsRequest)))
	}
	t.Logf("%d receipts and %d operations for porcupine, through %v", load.receipts.Load(), len(history.history), dealt)
	t.Logf("\n%s", f.nodes[0].coppice(t, nil, "cluster"))
	f.checkChains()
}

// checkChains stops the nodes, and compares their files.
func (f *fleet) checkChains() {
	servicetest.Eventually(f.t, "no node lags", func() bool {
		return !slices.ContainsFunc(f.status().Partitions, func(p *events.Partition) bool {
			return slices.ContainsFunc(p.Followers, func(node *events.Follower) bool { return node.Lag > 0 })
		})
	})
	chains := make([]map[string][]byte, len(f.nodes))
	for i, node := range f.nodes {
		node.stop(f.t)
		chains[i] = map[string][]byte{}
		dirs, _, err := repair.Stores(f.data(i))
		for _, dir := range dirs {
			s, err := store.OpenExisting(dir, true)
			if err != nil {
				f.t.Fatal(err)
			}
			for _, head := range s.Heads() {
				chains[i][head.World] = head.Chain
			}
			_ = s.Close() // It was only read.
		}
		if _, verdict := repair.Verify(f.t.Context(), f.data(i), false, nil); err != nil || verdict != nil || len(chains[i]) == 0 || !cmp.Equal(chains[0], chains[i]) {
			f.t.Errorf("node %d: %v, %v\n%s", i, err, verdict, cmp.Diff(chains[0], chains[i]))
		}
	}
}

func TestTheCounterModelRefusesAStaleRead(t *testing.T) {
	if porcupine.CheckOperations(counterModel, []porcupine.Operation{{Input: true, Output: uint64(2), Return: 1}, {Input: false, Output: uint64(1), Call: 2, Return: math.MaxInt32}}) {
		t.Error("a read showed less than an earlier receipt, and passed")
	}
}

func TestWithoutAQuorumThereIsNoReceipt(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "always", 2, "--partitions", "1")
	survivor := f.leader()
	c := servicetest.Connect(t, f.brokers[survivor].nats)
	batch := &events.Batch{Shard: "s", Events: []*events.Event{servicetest.Event(t, `{"autosave_enabled": {"enabled": true}}`)}}
	f.brokers[(survivor+1)%3].kill()
	f.brokers[(survivor+2)%3].kill()
	servicetest.Eventually(t, "a node says that there is no quorum", func() bool {
		receipt, err := (&client.Client{Conn: c.Conn, Patience: time.Nanosecond}).Write(t.Context(), "w", batch)
		if !client.Retryable(err) {
			t.Fatalf("the write got %v, %v", receipt, err)
		}
		return strings.Contains(err.Error(), "quorum")
	})
	f.startBroker((survivor + 1) % 3)
	if receipt, err := c.Write(t.Context(), "w", batch); err != nil || receipt.Seq != 1 || len(servicetest.Log(t, c, "w", 0)) != 1 {
		t.Errorf("with a quorum again: %v, %v", receipt, err)
	}
}
