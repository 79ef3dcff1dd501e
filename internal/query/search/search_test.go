package search

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/wire/stored"
)

type felling struct {
	player string
	x, y   float64
}

// writeLog stores more than one summary of tier 2 covers. Players come and go, so each is in few pages.
func writeLog(t *testing.T, s *store.Store, random *rand.Rand) []felling {
	log, run := []felling{{}}, s.NewRun("w")
	for uint64(len(log)) < span(2)+2*span(1)+300 {
		record := &stored.Record{Seq: uint64(len(log)), Shard: "eu-1"}
		for range 1 + random.IntN(600) {
			f := felling{fmt.Sprint("p", len(log)/3000+random.IntN(3)), (random.Float64() - 0.5) * 4e5, (random.Float64() - 0.5) * 4e5}
			log, record.Events = append(log, f), append(record.Events, &events.Event{Level: "Forest", Player: f.player, Body: &events.Event_InstanceRemoved{
				InstanceRemoved: &events.InstanceRemoved{Actor: "Foliage", Component: "Pines", At: []float64{f.x, f.y, 0}},
			}})
		}
		if err := run.Append(record); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Commit([]*store.Run{run}); err != nil {
		t.Fatal(err)
	}
	return log
}

func TestSearchEqualsReadingEverything(t *testing.T) {
	long.Test(t)
	s, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close() //nolint:errcheck // The folder goes with the test.
	random := rand.New(rand.NewPCG(1, 6))
	log := writeLog(t, s, random)
	if err := NewIndex(s).CatchUp(t.Context(), "w"); err != nil {
		t.Fatal(err)
	}
	x := NewIndex(s)
	if n, err := s.CountSummaries("w"); err != nil || n != fan+2 {
		t.Fatalf("%d summaries (%v), want %d", n, err, fan+2)
	}
	for round := range 24 {
		like, only := log[1+random.IntN(len(log)-1)], new(events.Selection)
		picks := func(f felling) bool { return f.player == like.player }
		if only.Players = []string{like.player}; round%2 == 0 {
			picks = func(f felling) bool { return math.Hypot(f.x-like.x, f.y-like.y) <= 1500 }
			only.Players, only.Shapes = nil, []*events.Shape{{Kind: &events.Shape_Sphere{Sphere: &events.Sphere{Center: []float64{like.x, like.y, 0}, Radius: 1500}}}}
		}
		matcher, err := Compile(&events.Filter{Only: only}, world.New())
		if err != nil {
			t.Fatal(err)
		}
		search := &Search{World: "w", Matcher: matcher, From: 1 + random.Uint64N(5000), Through: uint64(len(log) - 1 - random.IntN(500)), NewestFirst: round%4 < 2, Effort: 1000}
		var got, want []uint64
		for seq := search.From; seq <= search.Through; seq++ {
			if picks(log[seq]) {
				want = append(want, seq)
			}
		}
		if search.NewestFirst {
			slices.Reverse(want)
		}
		resumed := 0
		for ; !search.Over(); resumed++ {
			for hit, err := range x.Hits(search) {
				if err != nil {
					t.Fatal(err)
				}
				if got = append(got, hit.Seq); len(got)%500 == 0 {
					break
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("round %d: %d hits, want %d", round, len(got), len(want))
		}
		if everything := len(log) / search.Effort; resumed > everything/3 {
			t.Errorf("round %d took %d efforts; reading everything takes about %d", round, resumed, everything)
		}
	}
}
