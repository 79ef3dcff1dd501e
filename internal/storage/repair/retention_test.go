package repair_test

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/oklog/ulid/v2"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/bus/embedded"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/query/feed"
	"github.com/coppice/coppice/internal/storage/repair"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func (r *rig) trim(world string, before time.Time) *events.Trim {
	r.t.Helper()
	var preview, done events.Trim
	must(r.t, r.Client.Call(r.t.Context(), world, "trim", &events.TrimRequest{Before: timestamppb.New(before)}, &preview))
	must(r.t, r.Client.Call(r.t.Context(), world, "trim", &events.TrimRequest{Before: timestamppb.New(before), Apply: true}, &done))
	if preview.Applied || preview.Events != done.Events {
		r.t.Errorf("the preview was %v, and then came %v", &preview, &done)
	}
	return &done
}

// used stops the service, frees what it hasn't yet, and returns the bytes in use.
func (r *rig) used() int64 {
	r.Stop()
	defer r.Resume()
	s, err := store.OpenExisting(r.Options.Data, false)
	must(r.t, err)
	_, err = s.Reclaim(r.t.Context())
	must(r.t, err)
	_, used, err := s.Sizes()
	must(r.t, errors.Join(err, s.Close()))
	return used
}

func TestATrimKeepsTheStateAndEverySlot(t *testing.T) {
	long.Test(t)
	r := start(t)
	r.play(3)
	r.send("a", `{"slot_saved": {"slot": "old"}}`)
	r.play(3)
	r.send("a", `{"slot_saved": {"slot": "deleted later"}}`)
	r.play(3)
	whole, cut := r.backup(bus.NoWorld, ""), time.Now()
	r.send("a", `{"slot_loaded": {"slot": "deleted later"}}`)
	r.send("a", `{"slot_deleted": {"slot": "deleted later"}}`)
	r.send("a", `{"world_rewound": {"to_seq": 150, "reason": "test"}}`)
	r.play(1)
	now, slot := r.state("a", new(events.StateRequest)), r.state("a", &events.StateRequest{Slot: "old"})

	trim := r.trim("a", cut)
	if trim.Events != 903 || trim.Slots != 2 {
		t.Fatal(trim)
	}
	r.used()
	r.verify()
	for _, s := range []*rig{r, restored(t, time.Time{}, whole, r.backup(bus.NoWorld, whole)), restored(t, time.Time{}, r.backup(bus.NoWorld, ""))} {
		s.sameAs(r)
		same(t, "the state", now, s.state("a", new(events.StateRequest)))
		same(t, "the slot", slot, s.state("a", &events.StateRequest{Slot: "old"}))
		if first := servicetest.Log(t, s.Client, "a", 0)[0]; first.Seq != 904 {
			t.Errorf("the log begins with %v", first)
		}
	}
	_, err := repair.Restore(t.Context(), t.TempDir(), repair.Restoring{Files: []string{r.backup(bus.NoWorld, "")}, Until: cut.Add(-time.Millisecond)})
	wantError(t, err, "use an earlier backup")

	old := ulid.MustNewDefault(cut.Add(-time.Second)).String()
	_, errState := r.Client.State(t.Context(), "a", &events.StateRequest{AtSeq: new(uint64(500))})
	_, errRead := r.Client.Read(t.Context(), "a", &events.ReadRequest{After: 500})
	_, errID := r.Client.Write(t.Context(), "a", &events.Batch{Id: old, Shard: "s", Events: servicetest.FellAll(r.keys[:1])})
	_, errRewind := r.Client.Write(t.Context(), "a", &events.Batch{Shard: "s", Events: []*events.Event{servicetest.Event(t, `{"world_rewound": {"to_seq": 500, "reason": "r"}}`)}})
	for i, err := range []error{errState, errRead, errID, errRewind} {
		if !client.HasCode(err, events.TooOld) {
			t.Errorf("case %d: %v", i, err)
		}
	}
	ofOne := &events.Filter{Only: &events.Selection{Players: []string{"p7"}}}
	if tally, err := r.Client.Tally(t.Context(), "a", ofOne, 0); err != nil || tally.Tally.Events != 100 {
		t.Errorf("a search finds %v, %v", tally, err)
	}
	r.trim("a", time.Now())
	r.send("a", `{"slot_loaded": {"slot": "old"}}`)
	same(t, "the loaded slot", slot.Levels, r.state("a", new(events.StateRequest)).Levels)
	r.verify()
}

func TestTrimmedSpaceIsUsedAgainAndCanBeGivenBack(t *testing.T) {
	long.Test(t)
	r := start(t)
	round := func() int64 {
		keys := r.keys
		r.play(100)
		r.keys = keys
		for _, world := range worlds {
			r.send(world, `{"world_wiped": {}}`)
		}
		before := r.used()
		for _, world := range worlds {
			r.trim(world, time.Now())
		}
		if after := r.used(); after > before/2 {
			t.Errorf("%d bytes were in use, and after the trim %d are", before, after)
		}
		return size(t, filepath.Join(r.Options.Data, store.FileName))
	}
	first := round()
	if round(); round() > 2*first {
		t.Errorf("the file goes on growing from %d bytes", first)
	}
	want := r.state("a", new(events.StateRequest))
	r.Stop()
	s, err := store.OpenExisting(r.Options.Data, false)
	must(t, err)
	if after, err := s.Shrink(t.Context()); err != nil || after > first/2 {
		t.Errorf("shrinking %d bytes leaves %d: %v", first, after, err)
	}
	r.Resume()
	same(t, "the state", want, r.state("a", new(events.StateRequest)))
	r.verify()
}

func TestADeletedWorldReusesNoSeqAndNoEpoch(t *testing.T) {
	long.Test(t)
	r := start(t)
	r.play(5)
	whole, before := r.backup(bus.NoWorld, ""), time.Now()
	var gone events.Deletion
	for _, apply := range []bool{false, true} {
		if must(t, r.Client.Call(t.Context(), "a", "delete", &events.DeleteRequest{Apply: apply}, &gone)); gone.Events != 501 {
			t.Fatal(&gone)
		}
	}
	r.used()
	_, err := r.Client.Write(t.Context(), "a", &events.Batch{Shard: "s", Events: servicetest.FellAll(r.keys[:1])})
	wantError(t, err, "was deleted")
	_, err = r.Client.State(t.Context(), "a", new(events.StateRequest))
	wantError(t, err, "was deleted")
	later := r.backup(bus.NoWorld, whole)
	if now, then := restored(t, time.Time{}, whole, later).verify(), restored(t, before, whole, later).verify(); now.Worlds != 1 || then.Worlds != 2 {
		t.Errorf("restored, there are %d worlds now, and %d before the deletion", now.Worlds, then.Worlds)
	}

	must(t, r.Client.Call(t.Context(), "a", "create", new(events.CreateRequest), new(events.Receipt)))
	if receipt := r.send("a", `{"clock_advanced": {"play_time": 1}}`); receipt.Seq != 503 || receipt.Epoch != 2 {
		t.Error(receipt)
	}
	if state := r.state("a", new(events.StateRequest)); len(state.Levels) > 0 || state.Design != "" {
		t.Errorf("the new world has %.200v", state)
	}
	if report := r.verify(); report.Events != 502 {
		t.Errorf("%d events are left", report.Events)
	}
}

func TestRetentionRunsByItselfAndWaitsForTheFeed(t *testing.T) {
	t.Parallel()
	broker, err := embedded.Start(embedded.Options{Listen: "127.0.0.1:0"}) // It has no JetStream.
	must(t, err)
	t.Cleanup(broker.Close)
	r := &rig{Service: servicetest.Start(t, ingest.Options{NATS: broker.URL(), Feed: feed.Options{On: true}}), t: t}
	r.send("a", `{"clock_advanced": {"play_time": 1}}`)
	if trim := r.trim("a", time.Now()); trim.Events != 0 || !trim.HeldByFeed {
		t.Error(trim)
	}
	r.Stop()
	r.Options.Feed.On, r.Options.Retain = false, time.Millisecond
	r.Resume()
	servicetest.Eventually(t, "the event is trimmed", func() bool { return len(servicetest.Log(t, r.Client, "a", 0)) == 0 })
}
