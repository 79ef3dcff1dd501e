package scale

import (
	"bytes"
	"log/slog"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/test/inmemory"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/snapshot"
)

// growing is a service whose world w is played to see what it costs.
type growing struct {
	*inmemory.Service
	t *testing.T
}

func startGrowing(t *testing.T) *growing {
	long.Test(t)
	g := &growing{inmemory.Start(t, sequencer.Tuning{}), t}
	t.Cleanup(g.Close)
	return g
}

func (g *growing) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *growing) write(list ...*events.Event) {
	g.t.Helper()
	receipt, err := g.Client().Write(g.t.Context(), "w", &events.Batch{Shard: "test", Events: list})
	g.must(err)
	if len(receipt.Issues) > 0 {
		g.t.Fatal(receipt.Issues)
	}
	g.Settle(g.t.Context(), "w")
}

// used returns the bytes of the data file that hold something. The restart waits for the snapshots that are queued.
func (g *growing) used() int64 {
	g.Restart()
	_, used, err := g.Store.Sizes()
	g.must(err)
	return used
}

// firstLoad restarts the service, checks that the world is rebuilt as it was, and returns the bytes that this allocates.
func (g *growing) firstLoad() uint64 {
	g.t.Helper()
	pack := func(w *world.World, err error) []byte {
		g.must(err)
		data, err := snapshot.Pack(w)
		g.must(err)
		return data
	}
	before := pack(g.World("w", 0))
	g.Restart()
	var rebuilt history.Rebuilt
	var err error
	cost := allocated(func() { rebuilt, err = history.New(g.Store, slog.Default()).Rebuild("w", g.Store.Head("w").Seq) })
	if !bytes.Equal(pack(rebuilt.World, err), before) {
		g.t.Fatal("the world is rebuilt as another")
	}
	return cost
}

func TestLevelsPushedOneAtATimeCostByTheirNumber(t *testing.T) {
	g := startGrowing(t)
	pushed := 0
	pushUpTo := func(levels int) (stored int64, load uint64) {
		for ; pushed < levels; pushed++ {
			g.write(servicetest.Event(t, `{"level": "Cell%d", "design_set": {"design": {"actors": [{"name": "Rock%[1]d"}]}}}`, pushed))
		}
		return g.used(), g.firstLoad()
	}
	fewStored, _ := pushUpTo(400)
	manyStored, load := pushUpTo(4000)
	t.Logf("400 levels take %d KiB and 4,000 take %d, whose first load allocates %d", fewStored>>10, manyStored>>10, load>>10)
	if manyStored > 15*fewStored {
		t.Error("ten times the levels take over fifteen times the space")
	}
	// The cost goes up and down with the tail. Folding every push would take over ten times this.
	if load > 48<<20 {
		t.Error("the first load allocates over 48 MiB")
	}

	// An export takes the blobs that this lists.
	log, err := history.New(g.Store, slog.Default()).LogOf("w", g.Store.Head("w").Seq)
	g.must(err)
	_, _, err = log.Prove(g.Designs())
	g.must(err)
}

// fellForest gives the world 50,000 removals, and returns the trees that are left.
func (g *growing) fellForest() []*events.InstanceKey {
	const removals = 50_000
	design, keys := servicetest.Forest(1, 1, removals+1000)
	servicetest.Push(g.t, g.Client(), "w", design)
	for felled := range slices.Chunk(keys[:removals], 5000) {
		g.write(servicetest.FellAll(felled)...)
	}
	return keys[removals:]
}

// A snapshot writes a changed table whole, so one for each round would add the forest's size each time.
func TestRoundsOfSaveAndLoadCostByWhatChanged(t *testing.T) {
	const rounds = 60
	g := startGrowing(t)
	left := g.fellForest()
	loadBefore := g.firstLoad()
	usedBefore := g.used()
	for round := range rounds {
		g.write(servicetest.Fell(left[2*round]))
		g.write(servicetest.Event(t, `{"slot_saved": {"slot": "quick"}}`))
		if round%20 == 0 {
			g.Restart() // The next plan must know of the save too.
		}
		g.write(servicetest.Fell(left[2*round+1]))
		g.write(servicetest.Event(t, `{"slot_loaded": {"slot": "quick"}}`))
	}
	load := g.firstLoad()
	added := (g.used() - usedBefore) / rounds
	t.Logf("a round adds %d bytes; a first load allocated %d KiB, and now %d", added, loadBefore>>10, load>>10)
	if added > 8<<10 {
		t.Error("a round adds over 8 KiB")
	}
	if load > 2*loadBefore {
		t.Error("the rounds more than doubled the cost of a first load")
	}
}

// Without a snapshot after it, such a load would make every later rebuild of the world take a second one.
func TestALoadOfASaveThatIsNotAtHandTakesASnapshot(t *testing.T) {
	var saves []*events.Event
	for n := range 8 {
		saves = append(saves, servicetest.Event(t, `{"slot_saved": {"slot": "later%d"}}`, n))
	}
	for name, test := range map[string]struct {
		between []*events.Event
		want    int
	}{
		"seven later saves": {saves[:7], 0},
		"eight later saves": {saves, 1},
		"new rules":         {[]*events.Event{servicetest.Event(t, `{"rules_set": {"instances": {"regrow_after": 60}}}`)}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			g := startGrowing(t)
			g.write(servicetest.Event(t, `{"slot_saved": {"slot": "first"}}`))
			for _, event := range test.between {
				g.write(proto.CloneOf(event))
			}
			g.write(servicetest.Event(t, `{"slot_loaded": {"slot": "first"}}`))
			g.Restart()
			seqs, err := g.Store.SnapshotSeqs("w")
			g.must(err)
			if len(seqs) != test.want {
				t.Errorf("the snapshots are at %v; want %d", seqs, test.want)
			}
		})
	}
}
