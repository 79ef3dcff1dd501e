package search

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"log/slog"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/budget"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestASummaryGivesBackItsEntries(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 0))
	for _, count := range []int{0, 1, groupEntries, groupEntries + 1, 5000} {
		// The first and the last term, and one far from the rest, make the longest codes.
		want := map[term]uint32{}
		for _, edge := range []term{0, 1<<termBits - 1}[:min(count, 2)] {
			want[edge] = ^uint32(0)
		}
		for len(want) < count {
			want[term(random.IntN(1<<(termBits-6)))] = random.Uint32()>>random.IntN(fan) | 1<<random.IntN(fan)
		}
		var postings []posting
		for term, children := range want {
			for child := range posting(fan) {
				if children&(1<<child) != 0 {
					postings = append(postings, posting(term)<<fanBits|child, posting(term)<<fanBits|child)
				}
			}
		}
		s := newSummary(entriesOf(postings))
		terms := slices.Sorted(maps.Keys(want))
		if got := slices.Collect(s.terms()); !slices.Equal(got, terms) {
			t.Fatalf("a summary of %d terms has %d, or others", count, len(got))
		}
		for i, first := range terms {
			asked := []term{first, first, first + 1, terms[i+random.IntN(count-i)] + 1, terms[i+random.IntN(count-i)]}
			slices.Sort(asked)
			for _, some := range [][]term{{first}, asked} {
				var children uint32
				for _, term := range some {
					children |= want[term]
				}
				if got := s.childrenWithAny(some); got != children {
					t.Fatalf("of %d terms, %v are in %032b, want %032b", count, some, got, children)
				}
			}
		}
	}
}

// scatteredPlay returns a record like those of the benchmark: any of a thousand players, anywhere in 4 km.
func scatteredPlay(random *rand.Rand, seq uint64, count int) *stored.Record {
	record := &stored.Record{Seq: seq, Shard: fmt.Sprint("shard-", random.IntN(4))}
	for range count {
		fact := &events.Event{Level: "Forest", Player: fmt.Sprint("player-", 100_000+37*random.IntN(1000))}
		record.Events = append(record.Events, kinds.InstanceRemoved.In(fact, &events.InstanceRemoved{
			Actor: "Foliage", Mesh: fmt.Sprint("SM_", random.IntN(8)), At: []float64{4e5 * random.Float64(), 4e5 * random.Float64(), 0},
		}))
	}
	return record
}

func summariesOf(t testing.TB, s *store.Store, world string) (all [][]byte) {
	for tier := 1; tier <= 2; tier++ {
		for n := range s.Head(world).Seq / span(tier) {
			found, err := s.ReadSummary(world, tier, n, func(data []byte) { all = append(all, bytes.Clone(data)) })
			if !found {
				t.Fatalf("%s lacks summary %d of tier %d (%v)", world, n, tier, err)
			}
		}
	}
	return all
}

func TestWhatIsHandedOverGivesTheSummariesOfTheLog(t *testing.T) {
	t.Parallel()
	s, err := store.Open(t.TempDir())
	must(t, err)
	defer s.Close() //nolint:errcheck // The folder goes with the test.
	memory := budget.New(64 << 20)
	x := NewIndexWithin(s, memory)
	random := rand.New(rand.NewPCG(5, 0))
	// Every turn of one world is handed over, two in three of the next, and none of the last.
	worlds := []string{"handed", "gaps", "read"}
	for seq, turn := uint64(1), 0; seq <= 4*span(1); turn++ {
		record := scatteredPlay(random, seq, min(1+random.IntN(3000), int(4*span(1)+1-seq)))
		abandoned := x.NewDraft("handed")
		abandoned.Add(scatteredPlay(random, seq, 10))
		var runs []*store.Run
		for _, world := range worlds {
			runs = append(runs, s.NewRun(world))
			must(t, runs[len(runs)-1].Append(record))
		}
		must(t, s.Commit(runs))
		for _, world := range worlds[:1+min(turn%3, 1)] {
			draft := x.NewDraft(world)
			draft.Add(record)
			draft.Publish()
		}
		seq += uint64(len(record.Events))
	}

	b := batch{index: x}
	for n := range uint64(4) {
		for _, world := range worlds {
			readLog, err := b.summarise(s.Edition(world), world, n)
			must(t, err)
			if readLog && world == "handed" {
				t.Errorf("summary %d was read from the log", n)
			}
		}
	}
	must(t, b.write())
	for _, world := range worlds[:2] {
		if !slices.EqualFunc(summariesOf(t, s, world), summariesOf(t, s, "read"), bytes.Equal) {
			t.Errorf("the summaries of %s differ from those that the log gives", world)
		}
	}
	if used := memory.Used(); used > 0 {
		t.Errorf("%d bytes are still held", used)
	}
}

func TestARestoreTakesNothingOfTheOldHistorysTerms(t *testing.T) {
	t.Parallel()
	s, err := store.Open(t.TempDir())
	must(t, err)
	defer s.Close() //nolint:errcheck // The folder goes with the test.
	x := NewIndexWithin(s, budget.New(64<<20))
	random := rand.New(rand.NewPCG(6, 0))
	lost := scatteredPlay(random, 1, int(span(1)))
	run := s.NewRun("w")
	must(t, run.Append(lost))
	must(t, s.Commit([]*store.Run{run}))
	draft := x.NewDraft("w")
	draft.Add(lost)
	draft.Publish()
	late := batch{index: x}
	_, err = late.summarise(s.Edition("w"), "w", 0)
	must(t, err)

	runs := []*store.Run{s.NewReplacement("w"), s.NewRun("same")}
	restored := scatteredPlay(random, 1, int(span(1)))
	for _, run := range runs {
		must(t, run.Append(restored))
	}
	must(t, s.Commit(runs))
	must(t, x.CatchUp(t.Context(), "w"))
	must(t, x.CatchUp(t.Context(), "same"))
	must(t, late.write())
	if !slices.EqualFunc(summariesOf(t, s, "w"), summariesOf(t, s, "same"), bytes.Equal) {
		t.Error("the restored world's summary is not that of its log")
	}
}

func TestTheSummariesOfFormat1AreDerivedAgainAndFreed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, err := store.Open(dir)
	must(t, err)
	run := s.NewRun("w")
	must(t, run.Append(scatteredPlay(rand.New(rand.NewPCG(7, 0)), 1, int(span(1)))))
	must(t, s.Commit([]*store.Run{run}))
	must(t, s.Close())
	inFile := func(change func(*bolt.Tx) error) {
		db, err := bolt.Open(filepath.Join(dir, store.FileName), 0o600, nil)
		must(t, err)
		must(t, db.Update(change))
		must(t, db.Close())
	}
	inFile(func(tx *bolt.Tx) error {
		key, one := []byte("version"), binary.BigEndian.AppendUint64(nil, 1)
		sum := crc32.Checksum(slices.Concat(key, one), crc32.MakeTable(crc32.Castagnoli))
		must(t, tx.Bucket([]byte("meta")).Put(key, binary.BigEndian.AppendUint32(one, sum)))
		former, err := tx.CreateBucket([]byte("summaries"))
		for n := range uint64(300) {
			must(t, former.Put(binary.BigEndian.AppendUint64([]byte("w\x00\x01"), n), make([]byte, 100)))
		}
		return err
	})

	s, err = store.Open(dir)
	must(t, err)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	x, log := NewIndex(s), slog.New(slog.NewTextHandler(t.Output(), nil))
	x.catchUpAll(ctx, log)
	if count, err := s.CountSummaries("w"); count != 0 || err != nil || !s.HasEarlierFormat() {
		t.Fatalf("before any new event there are %d summaries, which the release can't open: %v", count, err)
	}
	run = s.NewRun("w")
	must(t, run.Append(scatteredPlay(rand.New(rand.NewPCG(7, 1)), span(1)+1, 1)))
	must(t, s.Commit([]*store.Run{run}))
	x.filled <- struct{}{}
	running.Go(func() { x.Run(ctx, log) })
	for count := uint64(0); count != 1 && clock.Pause(ctx, time.Millisecond); {
		count, err = s.CountSummaries("w")
		must(t, err)
	}
	stop()
	running.Wait()
	if got := summary(summariesOf(t, s, "w")[0]).childrenWithAny([]term{levelTrait.of("Forest")}); got != ^uint32(0) {
		t.Errorf("the level is in the pages %032b", got)
	}
	must(t, s.Close())
	inFile(func(tx *bolt.Tx) error {
		if tx.Bucket([]byte("summaries")) != nil {
			t.Error("the former summaries are still there")
		}
		return nil
	})
}

func TestTermsAreAStoredFormat(t *testing.T) {
	got := fmt.Sprintf("%x", []byte(newSummary([]entry{{playerTrait.of("p7"), 0b101}})))
	got += fmt.Sprintf(" %x", cellTerm(-3, 250))
	if want := "0000000100191cc90000000001008001000000000000000000000000 1b5177"; got != want {
		t.Errorf("a summary and a cell are %s, want %s; stored summaries would be misread", got, want)
	}
}

// BenchmarkIndex measures what an event of the benchmark's play costs the index, but for the disk.
func BenchmarkIndex(b *testing.B) {
	s, err := store.Open(b.TempDir())
	must(b, err)
	defer s.Close() //nolint:errcheck // The folder goes with the test.
	random := rand.New(rand.NewPCG(8, 0))
	var records []*stored.Record
	for seq := uint64(1); seq <= span(2); seq += 128 {
		records = append(records, scatteredPlay(random, seq, 128))
	}
	run := s.NewRun("w")
	must(b, run.Append(records[0]))
	must(b, s.Commit([]*store.Run{run}))

	var made batch
	for b.Loop() {
		made = batch{index: NewIndexWithin(s, budget.New(64<<20))}
		for _, record := range records {
			draft := made.index.NewDraft("w")
			draft.Add(record)
			draft.Publish()
		}
		for n := range uint64(fan) {
			_, err := made.summarise(s.Edition("w"), "w", n)
			must(b, err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(span(2)), "ns/event")
	b.ReportMetric(float64(made.bytes)/float64(span(2)), "stored-B/event")
}
