package store

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/wire/stored"
)

func bytesOf(t testing.TB, cut *Cut, err error) []byte {
	t.Helper()
	must(t, err)
	defer cut.Close()
	var out bytes.Buffer
	must(t, cut.Write(t.Context(), &out))
	return out.Bytes()
}

func nextPiece(t testing.TB, trail *Trail) []byte {
	t.Helper()
	cut, err := trail.Cut(new(stored.Begin))
	return bytesOf(t, cut, err)
}

// contentsOf describes all that a restore must bring back.
func contentsOf(t *testing.T, s *Store) (all string) {
	for _, head := range s.Heads() {
		all += fmt.Sprintf("%s %d %d %x\n", head.World, head.Seq, head.Base, head.Chain)
	}
	for pair, err := range s.walk(outcomesBucket, nil) {
		must(t, err)
		all += fmt.Sprintf("outcome %x\n", pair.Key)
	}
	for blob, err := range s.ListBlobs(design.Hash{}) {
		must(t, err)
		all += fmt.Sprintln(blob.ID, blob.Mark)
	}
	cursors, err := s.FeedCursors()
	must(t, err)
	for _, head := range s.Heads() {
		all += fmt.Sprintln("feed", cursors[head.World].GetSeq())
	}
	return all
}

func trimToHead(t testing.TB, s *Store, world string) {
	head := s.Head(world)
	run := s.NewRun(world)
	must(t, run.SetBase(&stored.Base{Seq: head.Seq, Chain: head.Chain, Time: head.Time}))
	must(t, s.Commit([]*Run{run}))
}

func TestPiecesAddUpToTheStore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s, written := openStore(t, t.TempDir()), ledger{}
	trail := s.NewTrail("", 0)
	whole, err := s.CutWhole(new(stored.Begin))
	chain := bytesOf(t, whole, err)
	for range 150 {
		world := fmt.Sprint("w", random.IntN(4))
		blob := Blob{Kind: DesignBlob, Data: fmt.Append(nil, random.IntN(12))}
		run := s.NewRun(world)
		switch step := random.IntN(10); {
		case step < 3 || s.Head(world) == nil:
			written.add(t, run, random, 2)
		case step == 3:
			run.AddBlob(blob)
		case step == 4:
			run.ChangeMarks(BlobID{Hash: design.HashOf(blob.Data), Kind: DesignBlob}.SetMark(Kept))
		case step == 5:
			must(t, s.PutFeedCursors(map[string]*stored.FeedCursor{world: {Seq: s.Head(world).Seq}}))
		case step == 6:
			trimToHead(t, s, world)
			_, err := s.Reclaim(t.Context())
			must(t, err)
		case step == 7 && random.IntN(2) == 0: // A piece that is lost.
			nextPiece(t, trail)
		case step == 7: // A restart.
			trail = s.NewTrail(trail.Mark(), 0)
		default:
			chain = append(chain, nextPiece(t, trail)...)
			trail.Shipped()
		}
		if !run.Empty() {
			must(t, s.Commit([]*Run{run}))
		}
	}
	chain = append(chain, nextPiece(t, trail)...)
	trail.Shipped()
	must(t, s.CommitAt(nil, []byte("a cursor")))
	if trail.HasChanges() {
		t.Error("a cursor alone calls for a piece")
	}

	restored := openStore(t, t.TempDir())
	loader := restored.NewLoader()
	for entry, err := range ArchiveEntries(bytes.NewReader(chain)) {
		must(t, err)
		must(t, loader.Add(entry))
	}
	worlds, err := loader.Finish(nil)
	must(t, err)
	for _, world := range worlds {
		must(t, world.Fault)
	}
	if want, got := contentsOf(t, s), contentsOf(t, restored); got != want {
		t.Errorf("the pieces give\n%s\nand the store has\n%s", got, want)
	}
}

// crowd fills a store with worlds that each have a base, a feed cursor, a design and 100 batches from an hour ago.
func crowd(t testing.TB, worlds int) *Store {
	s, random := openStore(t, t.TempDir()), rand.New(rand.NewPCG(3, 4))
	cursors := map[string]*stored.FeedCursor{}
	var runs []*Run
	for n := range worlds {
		run := s.NewRun(fmt.Sprint("w", n))
		must(t, run.SetBase(&stored.Base{Seq: 1, Chain: []byte("chain")}))
		run.AddBlob(Blob{Kind: DesignBlob, Data: fmt.Append(nil, n)})
		for range 100 {
			var id ulid.ULID
			must(t, id.SetTime(ulid.Now()-3_600_000-random.Uint64N(1e9)))
			run.SetOutcome(id, new(stored.Outcome))
		}
		cursors[run.world] = &stored.FeedCursor{Seq: 1}
		runs = append(runs, run)
	}
	must(t, s.Commit(runs))
	must(t, s.PutFeedCursors(cursors))
	trimToHead(t, s, "w0") // What shares the mark's last block comes again.
	return s
}

func TestAPieceCostsByWhatChanged(t *testing.T) {
	type cost struct {
		bytes       int
		allocations float64
	}
	measure := func(worlds int) (c cost) {
		s := crowd(t, worlds)
		trail := s.NewTrail("", 0)
		run := s.NewRun("new")
		ledger{}.add(t, run, rand.New(rand.NewPCG(5, 6)), 10)
		must(t, s.Commit([]*Run{run}))
		c.allocations = testing.AllocsPerRun(3, func() { c.bytes = len(nextPiece(t, trail)) })
		var searched bytes.Buffer
		searching := testing.AllocsPerRun(1, func() {
			searched.Reset()
			must(t, s.Dump(&searched, &stored.Begin{Since: trail.Mark()}))
		})
		t.Logf("%d worlds: %d bytes and %.0f allocations; by a search, %d and %.0f",
			worlds, c.bytes, c.allocations, searched.Len(), searching)
		return c
	}
	small, large := measure(2), measure(200)
	if large.bytes > small.bytes+8 || large.allocations > 1.2*small.allocations {
		t.Errorf("a piece costs %+v in a small store, and %+v in a large one", small, large)
	}
}

func TestFreeingWaitsForTheNextPiece(t *testing.T) {
	s := openStore(t, t.TempDir())
	trail := s.NewTrail("", time.Hour)
	run := s.NewRun("w")
	ledger{}.add(t, run, rand.New(rand.NewPCG(1, 2)), 1)
	must(t, s.Commit([]*Run{run}))
	early, err := trail.Cut(new(stored.Begin))
	must(t, err)
	trimToHead(t, s, "w")
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	if done, err := s.Reclaim(impatient); done || err != nil {
		t.Errorf("under a piece from before the trim, freeing gives %v, %v", done, err)
	}
	early.Close()

	freed := make(chan bool)
	go func() {
		done, err := s.Reclaim(t.Context())
		freed <- done && err == nil
	}()
	events := 0
	for entry, err := range ArchiveEntries(bytes.NewReader(nextPiece(t, trail))) {
		must(t, err)
		if entry.GetBlock() != nil {
			b, err := decodeBlock(entry.GetBlock())
			must(t, err)
			for segment, data := range b.segments() {
				if segment.Head.World == "w" {
					events += len(data)
				}
			}
		}
	}
	trail.Shipped()
	if done := <-freed; !done || events == 0 {
		t.Errorf("the piece has %d bytes of events, and freeing reports %v", events, done)
	}
}
