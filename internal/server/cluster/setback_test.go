package cluster_test

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/bus/embedded"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/storage/repair"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// restartableRig is a rig whose broker can be stopped, and started on another store.
type restartableRig struct {
	*rig
	broker *embedded.Server
	store  string
}

func newRestartableRig(t *testing.T) *restartableRig {
	r := &restartableRig{rig: &rig{T: t}}
	r.startBroker("127.0.0.1:0", t.TempDir())
	return r
}

func (r *restartableRig) startBroker(listen, store string) {
	broker, err := embedded.Start(embedded.Options{Listen: listen, StoreDir: store})
	r.must(err)
	r.Cleanup(broker.Close)
	r.broker = broker
	r.store = store
	r.url = broker.URL()
	r.client = servicetest.Connect(r, r.url)
	r.js, err = jetstream.New(r.client.Conn)
	r.must(err)
}

// copyStore is a snapshot of the running broker's disk. The nodes must be stopped, so that nothing changes meanwhile.
func (r *restartableRig) copyStore() string {
	dir := r.TempDir()
	r.must(os.CopyFS(dir, os.DirFS(r.store)))
	return dir
}

func (r *restartableRig) putBack(store string) {
	r.broker.Close()
	r.startBroker(strings.TrimPrefix(r.url, "nats://"), store)
}

func (r *rig) expectNoReceipt() {
	r.Helper()
	hasty := &client.Client{Conn: r.client.Conn, Patience: time.Nanosecond}
	receipt, err := hasty.Write(r.Context(), inFirst, r.oneEvent().Batch)
	if !client.Retryable(err) {
		r.Fatalf("the write got %v, %v", receipt, err)
	}
}

func (r *rig) retire(node string) {
	r.Helper()
	request := &events.ClusterRequest{Retire: node, Apply: true}
	r.must(r.client.Call(r.Context(), bus.NoWorld, "cluster", request, new(events.Cluster)))
}

// loseWrites leaves two stopped nodes, and a broker that has lost what only a has applied. It returns a's state.
// By all that b and the broker know, b was the last to serve.
func (r *restartableRig) loseWrites() (a, b *servicetest.Service, state *events.State) {
	a = r.node("a")
	b = r.node("b")
	r.expectSeq(1)
	r.awaitAgreement(2)
	a.Stop()
	r.expectSeq(2)
	b.Stop()
	older := r.copyStore()

	a.Resume()
	state = r.forest(inFirst, 10)
	a.Stop()
	r.putBack(older)
	return a, b, state
}

func TestANodeThatWasBehindGivesNoReceiptAfterTheBrokersArePutBack(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRestartableRig(t)
	a, b, state := r.loseWrites()

	b.Resume()
	r.awaitTrouble("b", "waiting to hear from node a")
	r.expectNoReceipt()
	for range 2 { // The second time, a has only its note of the halt to go by.
		a.Resume()
		r.awaitHalt("a", "this node has applied through message")
		r.awaitTrouble("b", "node a has applied messages that the stream has lost")
		r.expectNoReceipt()
		a.Stop()
	}

	var backup bytes.Buffer
	r.must(repair.Dump(a.Options.Data, &backup))
	moveIntoCluster(t, backup.Bytes()).sameState(state, inFirst)
}

func TestANodeStopsWaitingForAPeerThatIsRetired(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := newRestartableRig(t)
	a := r.node("a")
	b := r.node("b")
	r.expectSeq(1)
	r.awaitAgreement(2)
	b.Stop()
	a.Stop()

	// While the broker runs on, nothing can have been lost.
	b.Resume()
	r.expectSeq(2)
	a.Resume()
	r.awaitAgreement(2)
	b.Stop()
	a.Stop()

	r.putBack(r.store)
	b.Resume()
	r.awaitTrouble("b", "waiting to hear from node a")
	r.retire("a")
	r.expectSeq(3)
}

func TestAServingNodeStopsWhenAPeerHasWhatTheStreamLost(t *testing.T) {
	long.Test(t)
	for name, writes := range map[string]uint64{"the stream is still shorter": 1, "the stream has grown past it": 20} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRestartableRig(t)
			a, b, _ := r.loseWrites()
			b.Resume()
			r.retire("a")
			for i := range writes {
				r.expectSeq(3 + i)
			}

			a.Resume()
			r.awaitHalt("a", "made anew")
			r.awaitTrouble("b", "node a has applied messages that the stream has lost")
			r.awaitTrouble("b", "this node has applied through message")
			r.expectNoReceipt()

			// The operator may still choose b's log.
			a.Stop()
			r.retire("a")
			r.expectSeq(3 + writes)
		})
	}
}
