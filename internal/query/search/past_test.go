package search

import (
	"slices"
	"testing"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
)

// logOf stores some facts at their seqs, each as a batch whose id has that seq as its time, and ticks in between.
func logOf(t *testing.T, last uint64, facts map[uint64]*events.Event) *Past {
	s, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	run := s.NewRun("w")
	w := world.New()
	var batch ulid.ULID
	for w.Seq < last {
		w.Seq++
		fact := facts[w.Seq]
		if fact == nil {
			fact = kinds.ClockAdvanced.New(new(events.ClockAdvanced))
		}
		if !fact.GetRolledBack().GetContinued() {
			batch = batchAt(w.Seq)
		}
		if renames := fact.GetDesignSet().GetRenames(); len(renames) > 0 {
			w.Updates = append(w.Updates, world.Update{Renames: renames})
		}
		if fact.GetRolledBack() != nil {
			w.LastRollback = w.Seq
		}
		record := &stored.Record{Seq: w.Seq, BatchId: batch.Bytes(), Events: []*events.Event{fact}}
		if err := run.Append(record); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Commit([]*store.Run{run}); err != nil {
		t.Fatal(err)
	}
	x := NewIndex(s)
	if err := x.CatchUp(t.Context(), "w"); err != nil {
		t.Fatal(err)
	}
	return x.PastOf("w", w, Source{Designs: design.NewLibrary(s.Blob)})
}

func batchAt(seq uint64) ulid.ULID { return ulid.MustNew(seq, nil) }

// findCheaply fails if a search reads more than a few pages.
func findCheaply(t *testing.T, p *Past, only *events.Selection) (seqs []uint64) {
	matcher, err := Compile(&events.Filter{Only: only}, p.w)
	if err == nil {
		err = p.Inform(matcher)
	}
	if err != nil {
		t.Fatal(err)
	}
	search := &Search{World: "w", Matcher: matcher, Through: p.w.Seq, Effort: 5 * pageEvents}
	for hit, err := range p.index.Hits(search) {
		if err != nil {
			t.Fatal(err)
		}
		seqs = append(seqs, hit.Seq)
	}
	if !search.Over() {
		t.Errorf("the search for %v has read over %d events", only, search.Effort)
	}
	return seqs
}

func TestTheIndexSkipsPagesUnderEarlierNames(t *testing.T) {
	felling := func(level, mesh string) *events.Event {
		removed := &events.InstanceRemoved{Actor: "Foliage", Component: "Trees", Mesh: mesh, At: []float64{1, 2, 3}}
		return kinds.InstanceRemoved.In(&events.Event{Level: level}, removed)
	}
	p := logOf(t, 2*span(1), map[uint64]*events.Event{
		300:  felling("Old", "Pine"),
		3000: felling("Old", "Oak"),
		9000: kinds.DesignSet.New(&events.DesignSet{Renames: []*events.Rename{
			{Of: events.Renamed_level, From: "Old", To: "New"}, {Of: events.Renamed_mesh, From: "Pine", To: "Fir"},
		}}),
		12000: felling("New", "Fir"),
	})
	got := findCheaply(t, p, &events.Selection{Levels: []string{"New"}, Meshes: []string{"Fir"}})
	if want := []uint64{300, 12000}; !slices.Equal(got, want) {
		t.Errorf("found %v, want %v", got, want)
	}
}

func TestAPlacedAreaIsFoundByItsCell(t *testing.T) {
	around := []*events.Shape{sphere([3]float64{5000, 0, 0}, 10)}
	p := logOf(t, span(1), map[uint64]*events.Event{
		700: kinds.AreaPlaced.In(&events.Event{Level: "Forest"}, &events.Area{Name: "Plot", Shapes: around}),
	})
	if got := findCheaply(t, p, &events.Selection{Shapes: around}); !slices.Equal(got, []uint64{700}) {
		t.Errorf("found %v", got)
	}
}

func TestOnlyARollbackThatStandsMarksEvents(t *testing.T) {
	rollback := func(undoes uint64, seqs ...uint64) *events.Event {
		opening := &events.RolledBack{Undone: undo.SeqSetOf(seqs)}
		if undoes != 0 {
			opening.Undoes = batchAt(undoes).String()
		}
		return kinds.RolledBack.New(opening)
	}
	p := logOf(t, 30, map[uint64]*events.Event{
		10: rollback(0, 1),
		11: kinds.RolledBack.New(&events.RolledBack{
			Continued: true, Undone: undo.SeqSetOf([]uint64{2}), PartlyUndone: undo.SeqSetOf([]uint64{3}),
		}),
		12: rollback(0, 4),
		13: rollback(12),
		14: rollback(0, 5),
		15: rollback(14),
		16: rollback(15),
		20: rollback(0, 6),
		21: kinds.SlotLoaded.New(&events.SlotLoaded{SavedSeq: 18}),
	})
	marks, err := p.Undone([]uint64{1, 2, 3, 4, 5, 6, 7})
	if err != nil {
		t.Fatal(err)
	}
	for seq, want := range map[uint64]uint64{1: 10, 2: 10, 3: 10, 4: 0, 5: 14, 6: 0, 7: 0} {
		if got := marks[seq]; got.GetSeq() != want || got.GetPartly() != (seq == 3) {
			t.Errorf("seq %d is marked %v, want by seq %d", seq, got, want)
		}
	}
}
