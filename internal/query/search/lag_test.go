package search

import (
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

func TestLagCountsWhatFillsASummary(t *testing.T) {
	s, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close() //nolint:errcheck // The folder goes with the test.
	record := &stored.Record{Seq: 1, Shard: "eu-1"}
	for range span(1) + 100 {
		left := &events.Event_LevelLeft{LevelLeft: new(events.LevelLeft)}
		record.Events = append(record.Events, &events.Event{Level: "Forest", Body: left})
	}
	run := s.NewRun("w")
	if err := run.Append(record); err != nil {
		t.Fatal(err)
	}
	if err := s.Commit([]*store.Run{run}); err != nil {
		t.Fatal(err)
	}
	if lag, err := Lag(s); err != nil || lag != span(1) {
		t.Errorf("before indexing, the lag is %d (%v), want %d", lag, err, span(1))
	}
	if err := NewIndex(s).CatchUp(t.Context(), "w"); err != nil {
		t.Fatal(err)
	}
	if lag, err := Lag(s); err != nil || lag != 0 {
		t.Errorf("after indexing, the lag is %d (%v), want 0", lag, err)
	}
}
