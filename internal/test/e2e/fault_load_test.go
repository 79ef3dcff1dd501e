package e2e

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// The fault suite's forest is a row of trees, tree n at x = 100 n, which regrow soon.
const (
	rowTrees    = 40
	regrowAfter = 3
	// impatience is when a shard gives an attempt up, so that repeats race with their originals too.
	impatience = 300 * time.Millisecond
)

// deed is a batch as its shard knows it: it plants a crop that tells it from all others, fells some trees, and may read the clock.
type deed struct {
	id            string
	shard, number int
	fells         []int
	clock         float64
	// receipt is nil if none came, and answered is when it did.
	receipt  *events.Receipt
	answered time.Time
}

func (d *deed) batch() *events.Batch {
	batch := &events.Batch{Id: d.id, Shard: fmt.Sprint("shard-", d.shard), Events: []*events.Event{{
		Level: servicetest.Level, Body: &events.Event_InstanceAdded{InstanceAdded: &events.InstanceAdded{
			Actor: servicetest.Actor, Component: "Pines", At: []float64{float64(d.shard), float64(d.number), 1000},
		}},
	}}}
	for _, tree := range d.fells {
		batch.Events = append(batch.Events, servicetest.Fell(&events.InstanceKey{Actor: servicetest.Actor, Component: "Pines", At: []float64{100 * float64(tree), 0, 0}}))
	}
	if d.clock > 0 {
		batch.Events = append(batch.Events, &events.Event{Body: &events.Event_ClockAdvanced{ClockAdvanced: &events.ClockAdvanced{PlayTime: &d.clock}}})
	}
	return batch
}

// ledger is all that the shards of one world have sent.
type ledger struct {
	world string
	clock atomic.Int64
	// receipts is counted only as part of a load.
	receipts atomic.Int64
	// givenUp counts the attempts that got no answer in time.
	givenUp atomic.Int64

	mu     sync.Mutex
	deeds  map[string]*deed
	faults []error
}

func newLedger(world string) *ledger { return &ledger{world: world, deeds: map[string]*deed{}} }

func plantRow(t testing.TB, c *client.Client, world string) {
	pines := &events.Component{Name: "Pines", Mesh: "SM_Pine"}
	for tree := range rowTrees {
		pines.Instances = append(pines.Instances, &events.Instance{At: []float64{100 * float64(tree), 0, 0}})
	}
	servicetest.Push(t, c, world, &events.Design{Actors: []*events.Actor{{Name: servicetest.Actor, Components: []*events.Component{pines}}}})
	rules := servicetest.Event(t, `{"rules_set": {"instances": {"regrow_after": %d}}}`, regrowAfter)
	if _, err := c.Write(t.Context(), world, &events.Batch{Shard: "designer", Events: []*events.Event{rules}}); err != nil {
		t.Fatal(err)
	}
}

// play is one shard. It goes on until ctx ends or more says no, which it is asked after each receipt.
func (l *ledger) play(ctx context.Context, c *client.Client, seed uint64, shard int, more func(done int) bool) {
	random := rand.New(rand.NewPCG(seed, uint64(shard)))
	var sent []*deed
	for number := 0; ; number++ {
		d := &deed{id: client.NewID(), shard: shard, number: number}
		for range 1 + random.IntN(4) {
			d.fells = append(d.fells, random.IntN(rowTrees))
		}
		if random.IntN(2) == 0 {
			d.clock = float64(l.clock.Add(2))
		}
		l.mu.Lock()
		l.deeds[d.id] = d
		l.mu.Unlock()
		d.receipt = l.send(ctx, c, d)
		d.answered = time.Now()
		if d.receipt == nil || !more(number+1) {
			return
		}
		// A receipt can be lost at any time, so an old batch must get its first one again.
		if sent = append(sent, d); random.IntN(8) == 0 {
			old := sent[random.IntN(len(sent))]
			if again := l.send(ctx, c, old); again != nil && !proto.Equal(again, old.receipt) {
				l.fault(fmt.Errorf("batch %s was doubled: it got %v, and then %v", old.id, old.receipt, again))
			}
		}
	}
}

func (l *ledger) send(ctx context.Context, c *client.Client, d *deed) *events.Receipt {
	for patience := impatience; ctx.Err() == nil; patience = min(patience*5/4, 2*time.Second) {
		attempt, cancel := context.WithTimeout(ctx, patience)
		receipt, err := c.Write(attempt, l.world, d.batch())
		cancel()
		if err == nil {
			receipt.Duplicate = false
			return receipt
		} else if !errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			l.fault(fmt.Errorf("batch %s: %w", d.id, err))
			break
		}
		l.givenUp.Add(1)
	}
	return nil
}

func (l *ledger) fault(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.faults = append(l.faults, err)
}

func (l *ledger) hasFailed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.faults) > 0
}

// load is some worlds' shards at play.
type load struct {
	ledgers  []*ledger
	receipts atomic.Int64
	stop     func()
}

func startLoad(t testing.TB, c *client.Client, seed uint64, worlds, shards int) *load {
	return startLoadFrom(t, c, seed, 0, worlds, shards)
}

// startLoadFrom numbers its worlds from first on.
func startLoadFrom(t testing.TB, c *client.Client, seed uint64, first, worlds, shards int) *load {
	var stopping atomic.Bool
	var playing sync.WaitGroup
	l := &load{stop: func() { stopping.Store(true); playing.Wait() }}
	t.Cleanup(l.stop)
	for n := first; n < first+worlds; n++ {
		ledger := newLedger(fmt.Sprint("w", n))
		l.ledgers = append(l.ledgers, ledger)
		plantRow(t, c, ledger.world)
		more := func(int) bool {
			l.receipts.Add(1)
			ledger.receipts.Add(1)
			return !stopping.Load()
		}
		for shard := range shards {
			playing.Go(func() { ledger.play(t.Context(), c, seed+uint64(n), shard, more) })
		}
	}
	return l
}

// hasFailed reports whether a shard has met something that the audit will report.
func (l *load) hasFailed() bool { return slices.ContainsFunc(l.ledgers, (*ledger).hasFailed) }

// await waits for so many more receipts. It ends early if the load has failed, since a refused shard stops.
func (l *load) await(t testing.TB, receipts int) {
	t.Helper()
	goal := l.receipts.Load() + int64(receipts)
	servicetest.Eventually(t, "more receipts have come", func() bool {
		return l.receipts.Load() >= goal || l.hasFailed()
	})
}

// awaitRetry waits until a shard has given one more attempt up, and so sends a copy of its batch.
func (l *load) awaitRetry(t testing.TB) {
	t.Helper()
	givenUp := &l.ledgers[0].givenUp
	before := givenUp.Load()
	servicetest.Eventually(t, "a shard has given an attempt up", func() bool {
		return givenUp.Load() > before || l.hasFailed()
	})
}

// awaitEach is await for each world, so that one partition can't make up for another.
func (l *load) awaitEach(t testing.TB, receipts int) {
	t.Helper()
	var goals []int64
	for _, ledger := range l.ledgers {
		goals = append(goals, ledger.receipts.Load()+int64(receipts))
	}
	for i, ledger := range l.ledgers {
		servicetest.Eventually(t, "more receipts have come for "+ledger.world, func() bool {
			return ledger.receipts.Load() >= goals[i] || l.hasFailed()
		})
	}
}

// audit stops the shards, and checks every world.
func (l *load) audit(t testing.TB, c *client.Client) (err error) {
	l.stop()
	for _, ledger := range l.ledgers {
		err = errors.Join(err, ledger.audit(t, c))
	}
	return err
}
