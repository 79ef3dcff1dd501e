package shard_test

import (
	"context"
	"errors"
	"net"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/long"
)

func ended(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return ctx
}

func TestEventsAreBatchedInOrderWithinTheLimits(t *testing.T) {
	long.Test(t)
	for name, test := range map[string]struct{ events, custom, batches int }{
		"by count": {2*events.MaxBatchEvents + 500, 0, 3},
		"by bytes": {1600, events.MaxCustomValues, 3},
	} {
		t.Run(name, func(t *testing.T) {
			w := newForest(t, 1)
			c, before := w.open(shard.Options{Shard: "a"}), w.seq()
			w.stop()
			event := plant(0)
			event.GetInstanceAdded().Custom = make([]float32, test.custom)
			for n := range test.events {
				event.GetInstanceAdded().At = place(n)
				check(t, c.Send(t.Context(), event))
			}
			w.start()
			check(t, c.Flush(t.Context()))

			logged, batches := w.history(before), map[string]bool{}
			for n, event := range logged {
				if batches[event.BatchId] = true; !slices.Equal(event.GetInstanceAdded().At, place(n)) {
					t.Fatalf("event %d is %v", n, event)
				}
			}
			// One more batch may have left before the others filled.
			if len(logged) != test.events || len(batches) < test.batches || len(batches) > test.batches+1 {
				t.Errorf("got %d events in %d batches, want %d in %d", len(logged), len(batches), test.events, test.batches)
			}
		})
	}
}

func TestConcurrentSendersEachKeepTheirOrderUnderBackPressure(t *testing.T) {
	const senders, each = 4, 300
	w := newForest(t, 1)
	c, before := w.open(shard.Options{Shard: "a", BufferBytes: 2000}), w.seq()
	var all sync.WaitGroup
	for sender := range senders {
		all.Go(func() {
			for n := range each {
				event := plant(n)
				event.Player = string(rune('a' + sender))
				if err := c.Send(t.Context(), event); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	check(t, c.Close(t.Context()))

	next, logged := map[string]int{}, w.history(before)
	for _, event := range logged {
		if !slices.Equal(event.GetInstanceAdded().At, place(next[event.Player])) {
			t.Fatalf("out of order: %v", event)
		}
		next[event.Player]++
	}
	if len(logged) != senders*each {
		t.Errorf("%d events were stored by Close, want %d", len(logged), senders*each)
	}
	if err := c.Send(t.Context(), fell(0)); !errors.Is(err, shard.ErrClosed) {
		t.Errorf("Send after Close = %v", err)
	}
}

func TestAFullBufferRefusesRatherThanDrops(t *testing.T) {
	w := newForest(t, 1)
	c := w.open(shard.Options{Shard: "a", BufferBytes: 1000})
	w.stop()
	taken := 0
	for ; taken < 1000; taken++ {
		if err := c.Send(ended(t), plant(taken)); errors.Is(err, context.Canceled) {
			break
		}
	}
	w.start()
	check(t, c.Flush(t.Context()))
	if stored := len(w.saved().Added); taken == 0 || taken*plant(0).SizeVT() > 1000 || stored != taken {
		t.Errorf("the buffer took %d events, and %d were stored", taken, stored)
	}
}

func TestCloseSaysWhatItGaveUpOn(t *testing.T) {
	w := newForest(t, 2)
	c := w.open(shard.Options{Shard: "a"})
	w.stop()
	pending, err := c.Submit(t.Context(), fell(0), fell(1))
	check(t, err)
	if err := c.Close(ended(t)); !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "2 events") {
		t.Errorf("Close = %v", err)
	}
	if _, err := pending.Wait(t.Context()); !errors.Is(err, shard.ErrClosed) {
		t.Errorf("Wait = %v", err)
	}
}

// deafDialer makes connections that lose all that the server says while deaf is set.
type deafDialer struct{ deaf atomic.Bool }

func (d *deafDialer) Dial(network, address string) (net.Conn, error) {
	conn, err := net.Dial(network, address)
	return deafConn{conn, d}, err
}

type deafConn struct {
	net.Conn
	dialer *deafDialer
}

func (c deafConn) Read(p []byte) (int, error) {
	for {
		if n, err := c.Conn.Read(p); err != nil || !c.dialer.deaf.Load() {
			return n, err
		}
	}
}

func TestALostReceiptAndARestartPlantOneCrop(t *testing.T) {
	w, dialer := newForest(t, 1), new(deafDialer)
	conn, err := bus.Connect(w.url, nats.SetCustomDialer(dialer),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { dialer.deaf.Store(false) }))
	check(t, err)
	t.Cleanup(conn.Close)
	c, before := w.open(shard.Options{Shard: "a", Conn: conn}), w.seq()

	dialer.deaf.Store(true)
	pending, err := c.Submit(t.Context(), plant(5))
	check(t, err)
	stored, err := w.raw.Read(t.Context(), w.name, &events.ReadRequest{After: before, Wait: 20})
	check(t, err)
	select {
	case <-pending.Done():
		t.Fatal("the receipt was not lost")
	default:
	}
	w.stop()
	w.start()

	receipt, err := pending.Wait(t.Context())
	check(t, err)
	if crops := w.saved().Added; len(stored.Events) != 1 || len(crops) != 1 || receipt.Seq != before+1 {
		t.Errorf("got crops %v and receipt %v, want one crop at seq %d", crops, receipt, before+1)
	}
}

func TestEachCallGetsItsOwnIssuesAndRefusals(t *testing.T) {
	w := newForest(t, 10)
	w.write(fell(1), fell(4))
	c := w.open(shard.Options{Shard: "a"})
	w.stop()
	submit := func(list ...*events.Event) shard.Pending {
		pending, err := c.Submit(t.Context(), list...)
		check(t, err)
		return pending
	}
	neverStaged := &events.Event{Level: "Forest", Body: &events.Event_ComponentSynced{ComponentSynced: &events.ComponentSynced{
		Actor: "Foliage", Component: "Pines", Staged: strings.Repeat("0", 64),
	}}}
	submit(&events.Event{Body: &events.Event_RulesSet{RulesSet: new(events.Rules)}}) // The rest gather behind it.
	first, clean, refused, last := submit(fell(0), fell(1)), submit(fell(2)), submit(fell(9), neverStaged), submit(fell(4), fell(5), fell(2))
	w.start()

	for pending, want := range map[shard.Pending][]uint32{first: {1}, clean: nil, last: {0, 2}} {
		receipt, err := pending.Wait(t.Context())
		check(t, err)
		var got []uint32
		for _, issue := range receipt.Issues {
			if issue.Code != events.AlreadyRemoved || len(issue.Indexes) == 0 {
				t.Errorf("unexpected issue %v", issue)
			}
			got = append(got, issue.Indexes...)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got AlreadyRemoved at %v, want %v", got, want)
		}
	}
	_, err := refused.Wait(t.Context())
	if failure, ok := errors.AsType[*events.Error](err); !ok || failure.GetIndex() != 1 {
		t.Errorf("got %v, want a refusal of the call's second event", err)
	}
	if removed := w.saved().Removed; len(removed) != 5 {
		t.Errorf("got removals %v, want 0, 1, 2, 4 and 5", removed)
	}
}

func TestABadCallIsRefusedAtOnce(t *testing.T) {
	w := newForest(t, 2)
	c := w.open(shard.Options{Shard: "a"})
	heavy, unknown := plant(0), fell(0)
	heavy.GetInstanceAdded().Custom = make([]float32, events.MaxCustomValues)
	unknown.ProtoReflect().SetUnknown(protowire.AppendVarint(protowire.AppendTag(nil, 999, protowire.VarintType), 1))
	for name, test := range map[string]struct {
		list []*events.Event
		code string
	}{
		"none":          {nil, events.Invalid},
		"nil":           {[]*events.Event{nil}, events.Invalid},
		"no level":      {[]*events.Event{fell(0), in("", fell(0))}, events.Invalid},
		"unknown field": {[]*events.Event{unknown}, events.Invalid},
		"two verbs":     {[]*events.Event{fell(0), wipe()}, events.Invalid},
		"a decision":    {[]*events.Event{{Level: "Forest", Body: &events.Event_LevelBuilt{LevelBuilt: new(events.LevelBuilt)}}}, events.Invalid},
		"too many":      {slices.Repeat([]*events.Event{fell(0)}, events.MaxBatchEvents+1), events.TooLarge},
		"too large":     {slices.Repeat([]*events.Event{heavy}, 1000), events.TooLarge},
	} {
		t.Run(name, func(t *testing.T) { wantCode(t, c.Send(t.Context(), test.list...), test.code) })
	}
	check(t, c.Send(t.Context(), fell(1)))
	check(t, c.Flush(t.Context()))
	if saved := w.saved(); len(saved.Removed) != 1 || len(saved.Added) != 0 {
		t.Errorf("got %v, want only the good event", saved)
	}
}

func TestOpenRefusesBadNamesAndAnAbsentService(t *testing.T) {
	s := startService(t)
	for _, options := range []shard.Options{{URL: s.url, World: "No Such", Shard: "a"}, {URL: s.url, World: "w"}} {
		_, err := shard.Open(t.Context(), options)
		wantCode(t, err, events.Invalid)
	}
	s.stop()
	if _, err := shard.Open(t.Context(), shard.Options{URL: s.url, World: "w", Shard: "a"}); err == nil || !strings.Contains(err.Error(), s.url) {
		t.Errorf("Open = %v, want an error that names the address", err)
	}
}

func TestAGameServerLinksNoServerCode(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	check(t, err)
	for _, banned := range []string{"go.etcd.io/bbolt", "github.com/nats-io/nats-server"} {
		if strings.Contains(string(linked), banned) {
			t.Errorf("the package links %s", banned)
		}
	}
}
