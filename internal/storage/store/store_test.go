package store

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/oklog/ulid/v2"
	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/wire/stored"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openStore(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	must(t, err)
	s.writer.maxBlocks = 5
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// abandon lets go of the file as a killed process does, without writing the index.
func abandon(t testing.TB, s *Store) {
	t.Helper()
	s.writer.suspect.Store(true)
	must(t, s.Close())
}

// ledger is what a store should hold: each world's records.
type ledger map[string][]*stored.Record

func lastSeq(r *stored.Record) uint64 { return r.Seq + uint64(len(r.Events)) - 1 }

// add puts a world's next batch, of n events, into a run.
func (l ledger) add(t testing.TB, run *Run, random *rand.Rand, n int) {
	t.Helper()
	var id ulid.ULID
	for i := range id {
		id[i] = byte(random.Uint32())
	}
	record := &stored.Record{Seq: 1, Time: 100, Shard: "s", BatchId: id[:], Epoch: 1}
	if earlier := l[run.world]; len(earlier) > 0 {
		last := earlier[len(earlier)-1]
		record.Seq, record.Time = lastSeq(last)+1, last.Time+random.Int64N(3)
	}
	for range n {
		record.Events = append(record.Events, &events.Event{Level: run.world, Body: &events.Event_InstanceRemoved{
			InstanceRemoved: &events.InstanceRemoved{Actor: "Foliage", Component: "Pines", At: []float64{random.Float64(), 0, 0}},
		}})
	}
	must(t, run.Append(record))
	run.SetOutcome(id, &stored.Outcome{Answer: &stored.Outcome_Receipt{Receipt: &events.Receipt{Seq: lastSeq(record)}}})
	l[run.world] = append(l[run.world], record)
}

// compare returns the store's first error, or else how it differs from the ledger.
func (l ledger) compare(s *Store) (difference string, err error) {
	for world, want := range l {
		var chain []byte
		i := 0
		for got, err := range s.Records(world, 1, 1<<62) {
			if err != nil {
				return "", err
			}
			if i == len(want) || !proto.Equal(got, want[i]) {
				return fmt.Sprintf("record %d of %s differs", i, world), nil
			}
			outcome, err := s.NewRun(world).Outcome(ulid.ULID(got.BatchId))
			if err != nil {
				return "", err
			}
			if outcome.GetReceipt().GetSeq() != lastSeq(got) {
				return fmt.Sprintf("batch %d of %s has the outcome %v", i, world, outcome), nil
			}
			linked, err := appendRecord(chain, got)
			if err != nil {
				return "", err
			}
			link := sha256.Sum256(linked)
			chain, i = link[:], i+1
		}
		if head := s.Head(world); i != len(want) || head.GetSeq() != lastSeq(want[i-1]) || !bytes.Equal(head.Chain, chain) {
			return fmt.Sprintf("%s has %d records of %d, and the head %v", world, i, len(want), head), nil
		}
	}
	return "", nil
}

func (l ledger) check(t *testing.T, s *Store) {
	t.Helper()
	if difference, err := l.compare(s); difference != "" || err != nil {
		t.Fatal(difference, err)
	}
}

func TestManyWorldsAcrossIndexWritesAndRestarts(t *testing.T) {
	dir, random, want := t.TempDir(), rand.New(rand.NewPCG(1, 0)), ledger{}
	s := openStore(t, dir)
	for round := range 60 {
		var runs []*Run
		for _, world := range random.Perm(25)[:1+random.IntN(8)] {
			run, size := s.NewRun(fmt.Sprint("w", world)), 5 // w1 begins the names w10 to w19.
			switch {
			case random.IntN(5) == 0 && want[run.world] != nil:
				run.Head().Decided++ // A cursor alone makes a segment without records.
				size = 0
			case random.IntN(20) == 0:
				size = 900 // A few such records fill several blocks.
			}
			for range min(size, 4) {
				want.add(t, run, random, 1+random.IntN(size))
			}
			runs = append(runs, run)
		}
		must(t, s.Commit(runs))
		switch round % 20 {
		case 8:
			abandon(t, s)
			s = openStore(t, dir)
		case 17:
			must(t, s.Close())
			s = openStore(t, dir)
		}
		if round%20 == 8 || round%20 == 19 {
			want.check(t, s)
		}
	}
	if s.writer.lastBlock <= 60 || s.writer.indexed == 0 {
		t.Fatalf("%d blocks, %d of them indexed: the test misses its point", s.writer.lastBlock, s.writer.indexed)
	}
	for world, records := range want {
		for time := int64(99); time <= records[len(records)-1].Time+1; time += 3 {
			var seq uint64
			for _, record := range records {
				if record.Time <= time {
					seq = lastSeq(record)
				}
			}
			if got, err := s.SeqAt(world, time); got != seq || err != nil {
				t.Fatalf("%s at time %d: seq %d, %v; want %d", world, time, got, err, seq)
			}
		}
	}
}

// Nodes compare their chains, and a chain outlasts the program that began it.
func TestTheChainIsPinned(t *testing.T) {
	values := map[string]*structpb.Value{"c": structpb.NewBoolValue(true), "a": structpb.NewNumberValue(2), "b": structpb.NewStringValue("x")}
	record := &stored.Record{Seq: 1, Time: 2, Shard: "s", BatchId: []byte{3}, Epoch: 1, PlayTime: 2, Events: []*events.Event{
		{Level: "L", Body: &events.Event_InstanceRemoved{InstanceRemoved: &events.InstanceRemoved{Actor: "a", Nth: 1}}, TimedAt: new(2.0)},
		{Body: &events.Event_InstanceAdded{InstanceAdded: &events.InstanceAdded{Values: values}}},
	}}
	const want = "0801" + "1002" + "1a0173" + "220103" + "2801" + "310000000000000040" +
		"7a14" + "0a014c" + "c1060000000000000040" + "2205" + "0a0161" + "2001" +
		"7a25" + "3223" + "7a0e0a01611209110000000000000040" + "7a080a016212031a0178" + "7a070a016312022001"
	for range 20 { // A map's order varies from one encoding to the next.
		if got, err := appendRecord(nil, record); fmt.Sprintf("%x", got) != want || err != nil {
			t.Fatalf("got  %x, %v\nwant %s", got, err, want)
		}
	}
	run := openStore(t, t.TempDir()).NewRun("w")
	must(t, run.Append(record))
	record.Seq = 3
	must(t, run.Append(record))
	if got := fmt.Sprintf("%x", run.Head().Chain); got != "4283502df3367dcb55f8e8e71f366b549ee4f21524e1a39d43fc9943acb77ba2" {
		t.Errorf("the second link is %s", got)
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	dir := t.TempDir()
	s := openStore(t, dir)
	must(t, s.update(func(tx *bolt.Tx) error { return put(tx.Bucket(metaBucket), versionKey, number(Version+1)) }))
	must(t, s.Close())
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("format %d", Version+1)) || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v, want the format and the remedy", err)
	}
}

func TestAnEarlierFormatRisesWithTheFirstRecord(t *testing.T) {
	dir := t.TempDir()
	s := openStore(t, dir)
	must(t, s.update(func(tx *bolt.Tx) error { return put(tx.Bucket(metaBucket), versionKey, number(1)) }))
	reopen := func(want uint64) {
		must(t, s.Close())
		s = openStore(t, dir)
		if s.writer.version != want {
			t.Fatalf("the file has format %d, want %d", s.writer.version, want)
		}
	}
	reopen(1)
	must(t, s.CommitAt(nil, []byte("a cursor")))
	reopen(1)
	run := s.NewRun("w")
	ledger{}.add(t, run, rand.New(rand.NewPCG(5, 0)), 1)
	must(t, s.Commit([]*Run{run}))
	reopen(Version)
}

func TestAWorldMayHaveSeveralSegmentsInABlockAndPlainOnes(t *testing.T) {
	random, want := rand.New(rand.NewPCG(6, 0)), ledger{}
	s := openStore(t, t.TempDir())
	run := s.NewRun("w")
	for i, size := range []int{2, 3, 25_000, 4} {
		run.Head().Manifest = design.HashOf([]byte{byte(i)}).Bytes() // Each begins a segment.
		want.add(t, run, random, size)
	}
	must(t, s.Commit([]*Run{run}))
	want.check(t, s)
	first, err := s.block(1)
	must(t, err)
	if all := first.directory.Segments; len(all) != 3 || !all[1].InColumns || all[2].InColumns {
		t.Fatalf("the test misses its point: %v", all)
	}

	var file bytes.Buffer
	must(t, s.DumpWorld(&file, "w", func(uint64) ([]BlobID, error) { return nil, nil }))
	other := openStore(t, t.TempDir())
	run = other.NewRun("w")
	must(t, run.Import(&file))
	must(t, other.Commit([]*Run{run}))
	want.check(t, other)
}

func TestAFailedCommitLeavesNothingAndCanBeRepeated(t *testing.T) {
	random, want := rand.New(rand.NewPCG(2, 0)), ledger{}
	s := openStore(t, t.TempDir())
	s.writer.maxBlocks = 1 // The failing transaction writes the index too.
	run := s.NewRun("w")
	want.add(t, run, random, 3)
	must(t, s.Commit([]*Run{run}))

	later := ledger{"w": want["w"]}
	run = s.NewRun("w")
	later.add(t, run, random, 20_000)
	s.db.MaxSize = 1
	s.db.AllocSize = 0
	if err := s.Commit([]*Run{run}); err == nil {
		t.Fatal("a commit past the file's greatest size succeeded")
	}
	want.check(t, s)
	must(t, s.Commit([]*Run{run}))
	later.check(t, s)
	if err := s.Commit([]*Run{run}); err == nil {
		t.Error("one run was committed twice")
	}
}
