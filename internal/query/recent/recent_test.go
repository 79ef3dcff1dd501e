package recent

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/budget"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
)

// rig is one watched world, which has its first fact.
type rig struct {
	*Log
	t      *testing.T
	memory *budget.Budget
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	s, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	r := &rig{t: t, memory: budget.New(64 << 20)}
	r.Log = New(s, r.memory, false)
	r.write("s", tick())
	r.Watch("w")
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

type observer struct{ Draft }

func (o *observer) Appended(record *stored.Record, encoded []byte) { o.Add(record, encoded) }
func (o *observer) Committed()                                     { o.Publish() }

func (r *rig) head() *stored.Head { return r.store.Head("w") }

// turn returns a run with a draft, and one record.
func (r *rig) turn(shard string, facts ...*events.Event) *store.Run {
	run := r.store.NewRun("w")
	run.Observe(&observer{r.NewDraft("w")})
	r.must(run.Append(&stored.Record{Seq: r.head().GetSeq() + 1, Time: 1, Shard: shard, Events: facts}))
	return run
}

func (r *rig) commit(run *store.Run) { r.must(r.store.Commit([]*store.Run{run})) }

func (r *rig) write(shard string, facts ...*events.Event) { r.commit(r.turn(shard, facts...)) }

func (r *rig) wait(interest Interest) *waiter {
	w := &waiter{quiet: r.head().Seq, woken: make(chan struct{})}
	if r.enlist(w, r.head(), interest) == nil {
		r.t.Fatal("a read that has seen everything is not held")
	}
	return w
}

func (r *rig) hasTail(after uint64) bool {
	_, ok := r.Tail(r.store.Edition("w"), after, r.head())
	return ok
}

func tick() *events.Event { return kinds.ClockAdvanced.New(new(events.ClockAdvanced)) }

func felling(level string) *events.Event {
	return kinds.InstanceRemoved.In(&events.Event{Level: level}, &events.InstanceRemoved{At: []float64{1, 2, 3}})
}

func entry(level string) *events.Event {
	return kinds.LevelEntered.In(&events.Event{Level: level}, new(events.LevelEntered))
}

func TestAFactWakesOnlyThoseWhomItConcerns(t *testing.T) {
	r := newRig(t)
	interests := map[string]Interest{
		"all":   {},
		"many":  {Levels: slices.Repeat([]string{"Far"}, maxLevels+1)},
		"east":  {Levels: []string{"East"}},
		"both":  {Levels: []string{"East", "West"}},
		"shard": {Shard: "eu-1", Levels: []string{"Cave"}},
	}
	move := kinds.ActorMoved.In(&events.Event{Level: "Cave"}, &events.ActorMoved{ToLevel: "West"})
	for _, c := range []struct {
		writer string
		fact   *events.Event
		wakes  []string
	}{
		{"eu-1", felling("Isle"), nil},
		{"eu-2", felling("West"), []string{"both"}},
		{"eu-2", felling("East"), []string{"east", "both"}},
		{"eu-2", move, []string{"both", "shard"}},
		{"eu-2", entry("Isle"), nil},
		{"eu-1", entry("Isle"), []string{"shard"}},
		{"eu-1", kinds.PlayerChanged.New(new(events.PlayerChanged)), nil},
		{"eu-2", tick(), []string{"east", "both", "shard"}},
	} {
		before := r.head().Seq
		waiters := map[string]*waiter{}
		for name, interest := range interests {
			waiters[name] = r.wait(interest)
		}
		r.write("eu-3", felling("Other"))
		r.write(c.writer, felling("Other"), c.fact, c.fact)
		for name, w := range waiters {
			wakes := slices.Contains(c.wakes, name)
			quiet := before + 2
			if name == "all" || name == "many" {
				wakes = true
				quiet = before
			}
			if w.isOver != wakes || wakes && w.quiet != quiet {
				t.Errorf("%v: %s has %+v, want woken %t after seq %d", c.fact, name, *w, wakes, quiet)
			}
		}
	}
}

func TestAReadThatIsNeverWokenStillMovesOn(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	answer := make(chan string)
	seen := r.head()
	go func() { answer <- fmt.Sprint(r.Await(ctx, seen, Interest{Levels: []string{"East"}})) }()
	for isHeld := false; !isHeld; runtime.Gosched() {
		r.mu.Lock()
		isHeld = r.watched["w"].prune()
		r.mu.Unlock()
	}
	r.write("s", felling("West"), felling("West"))
	cancel()
	if got := <-answer; got != "3 false" {
		t.Errorf("the read gets %s, want to be past seq 3 and not woken", got)
	}
	if quiet, woken := r.Await(t.Context(), seen, Interest{Levels: []string{"East"}}); quiet != seen.Seq || !woken {
		t.Errorf("a read that has missed a commit is moved to seq %d, woken %t", quiet, woken)
	}

	r.sweep(time.Now().Add(2 * watchLapses))
	r.write("s", tick())
	if len(r.watched) > 0 || r.hasTail(3) {
		t.Error("a world that nobody watches any more is still followed")
	}
}

func TestNobodySeesATurnThatIsNotCommitted(t *testing.T) {
	r := newRig(t)
	w := r.wait(Interest{Levels: []string{"East"}})
	r.turn("s", felling("East"))
	r.Refresh("w")
	r.write("s", felling("West"))
	tail, _ := r.Tail(r.store.Edition("w"), 1, r.head())
	spans := slices.Collect(tail.Spans(1, 2))
	if w.isOver || len(spans) != 1 || spans[0].Level != "West" {
		t.Errorf("the watcher has %+v, and the tail %v", *w, spans)
	}
}

// So it is with a commit that is found on disk after it has failed.
func TestACommitWithoutADraftWakesAllAndLeavesNoGap(t *testing.T) {
	r := newRig(t)
	r.write("s", felling("West"))
	w := r.wait(Interest{Levels: []string{"East"}})
	run := r.turn("s", felling("East"))
	run.Observe(nil)
	r.commit(run)
	r.sweep(time.Now())
	if !w.isOver || w.quiet != 2 || r.hasTail(1) {
		t.Errorf("the watcher has %+v, and a tail is %t", *w, r.hasTail(1))
	}
	r.write("s", felling("West"))
	if r.hasTail(1) || r.hasTail(2) || !r.hasTail(3) {
		t.Error("the tail doesn't begin right after the gap")
	}
}

func TestARestoreEndsTheTailAndWakesAll(t *testing.T) {
	r := newRig(t)
	r.write("s", felling("West"), felling("West"))
	old := r.wait(Interest{Levels: []string{"East"}})
	run := r.store.NewReplacement("w")
	r.must(run.Append(&stored.Record{Seq: 1, Events: []*events.Event{tick(), tick()}}))
	r.commit(run)

	// This one comes before the turn has ended.
	fresh := r.wait(Interest{Levels: []string{"East"}})
	r.Refresh("w")
	if !old.isOver || fresh.isOver || r.hasTail(1) {
		t.Errorf("the watchers have %+v and %+v, and a tail is %t", *old, *fresh, r.hasTail(1))
	}
	r.write("s", felling("East"))
	if !fresh.isOver || fresh.quiet != 2 {
		t.Errorf("the watcher of the new history has %+v", *fresh)
	}
}

func TestATailIsBoundedAndIsTheLog(t *testing.T) {
	r := newRig(t)
	random := rand.New(rand.NewPCG(3, 0))
	for range 12 {
		facts := make([]*events.Event, 1+random.IntN(100))
		for i := range facts {
			facts[i] = felling(fmt.Sprint(random.IntN(3)))
			facts[i].Player = strings.Repeat("p", 10_000)
		}
		r.write("s", facts...)
		if used := r.memory.Used(); used == 0 || used > tailBytes+1024 {
			t.Fatalf("the tail counts as %d bytes", used)
		}
	}
	head := r.head()
	tail, ok := r.Tail(r.store.Edition("w"), head.Seq-1, head)
	if !ok || r.hasTail(1) {
		t.Fatal("the tail lacks the newest fact, or has the oldest")
	}
	after := tail.commits[0].first() - 1
	if _, ok := r.Tail(r.store.Edition("w"), after, &stored.Head{Seq: head.Seq, Base: after + 1}); ok {
		t.Error("the tail gives facts that are trimmed")
	}
	var got, want stored.Record
	for record, err := range tail.Records(after, head.Seq) {
		r.must(err)
		proto.Merge(&got, record)
	}
	for record, err := range r.store.Records("w", after+1, head.Seq) {
		r.must(err)
		proto.Merge(&want, record)
	}
	if !proto.Equal(&got, &want) {
		t.Error("the tail's records differ from the log's")
	}

	w := r.wait(Interest{Levels: []string{"East"}})
	r.write("s", &events.Event{Level: "East", Player: strings.Repeat("p", tailBytes)})
	if !w.isOver || w.quiet != head.Seq || r.hasTail(head.Seq) {
		t.Errorf("after a commit that fits no tail, the watcher has %+v, and a tail is %t", *w, r.hasTail(head.Seq))
	}
}
