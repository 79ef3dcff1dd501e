package repair_test

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/repair"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/stored"
)

// The log names designed instances by number, and so can't be read without their designs.

// replant gives world a the forest of a seed, and fells 200 of its 300 stems. It returns the design.
func (r *rig) replant(seed uint64) *events.Design {
	forest, keys := servicetest.Forest(seed, 1, 300)
	r.send("a", `{"world_wiped": {}}`)
	servicetest.Push(r.t, r.Client, "a", forest)
	r.Write("a", servicetest.FellAll(keys[:100])...)
	r.Write("a", servicetest.FellAll(keys[100:200])...)
	return forest
}

func hashOf(t *testing.T, d *events.Design) design.Hash {
	hash, _, err := design.Encode(d)
	must(t, err)
	return hash
}

// sweep frees all that a stopped service doesn't need, and returns which of some designs are left.
func sweep(t *testing.T, dir string, designs ...*events.Design) (left []bool) {
	s, err := store.OpenExisting(dir, false)
	must(t, err)
	commit := func(marking *stored.Marking) error {
		run := s.NewRun("")
		run.ChangeMarks(marking.Changes...)
		return s.Commit([]*store.Run{run})
	}
	past := history.New(s, slog.New(slog.DiscardHandler))
	_, err = past.Sweep(t.Context(), history.Sweep{Now: time.Now(), WithoutGrace: true, Commit: commit})
	for _, d := range designs {
		_, missing := s.Blob(hashOf(t, d))
		left = append(left, missing == nil)
	}
	must(t, errors.Join(err, s.Close()))
	return left
}

func blockBytes(t *testing.T, backup string) (size int) {
	data, err := os.ReadFile(backup)
	must(t, err)
	for entry, err := range store.ArchiveEntries(bytes.NewReader(data)) {
		must(t, err)
		size += len(entry.GetBlock())
	}
	return size
}

func TestASweepLeavesWhatTheLogIsReadWith(t *testing.T) {
	t.Parallel()
	r := serve(t, "")
	first, second := r.replant(1), r.replant(2)
	third := r.replant(3)
	log := servicetest.Log(t, r.Client, "a", 0)
	backup := r.backup(bus.NoWorld, "")
	if size := blockBytes(t, backup); size > 8*len(log) {
		t.Fatalf("%d events take %d bytes, so they aren't numbered", len(log), size)
	}

	// A load puts the batches of many commits in one run. This one is cut and trimmed between two of the second forest's.
	const beforeCut = 202 + 102
	cut := restored(t, log[beforeCut-1].Time.AsTime(), backup)
	cut.Stop()
	same(t, "the designs of the cut log", []bool{true, true, false}, sweep(t, cut.Options.Data, first, second, third))
	same(t, "the cut log", log[:beforeCut], servicetest.Log(t, serve(t, cut.Options.Data).Client, "a", 0))

	whole := restored(t, time.Time{}, backup)
	if size := blockBytes(t, whole.backup(bus.NoWorld, "")); size > 8*len(log) {
		t.Errorf("%d restored events take %d bytes", len(log), size)
	}
	trim := &events.TrimRequest{Before: log[beforeCut-1].Time, Apply: true}
	must(t, whole.Client.Call(t.Context(), "a", "trim", trim, new(events.Trim)))
	whole.Stop()
	same(t, "the designs of the trimmed log", []bool{false, true, true}, sweep(t, whole.Options.Data, first, second, third))
	whole = serve(t, whole.Options.Data)
	whole.verify()
	same(t, "the trimmed log", log[beforeCut:], servicetest.Log(t, whole.Client, "a", beforeCut))

	file, err := os.Open(whole.backup("a", ""))
	must(t, err)
	other := servicetest.Start(t, ingest.Options{})
	_, err = other.Client.Import(t.Context(), "copy", file)
	must(t, errors.Join(err, file.Close()))
	same(t, "the imported log", log[beforeCut:], servicetest.Log(t, other.Client, "copy", beforeCut))
}

func TestADamagedDesignIsNamedAndCanBePushedAgain(t *testing.T) {
	t.Parallel()
	r := serve(t, "")
	r.replant(1)
	second := r.replant(2)
	log := servicetest.Log(t, r.Client, "a", 0)
	r.Stop()
	hash := hashOf(t, second)
	r.spoil("blobs", positionOf(t, r.Options.Data, hash))

	_, err := repair.Verify(t.Context(), r.Options.Data, false, nil)
	for _, says := range []string{"the design of level", hash.String(), "pushed again", "world a, at seq 205"} {
		wantError(t, err, says)
	}

	dir := filepath.Join(t.TempDir(), "saved")
	saved, err := repair.Salvage(t.Context(), r.Options.Data, dir, nil)
	must(t, err)
	if len(saved.Losses) != 1 || saved.Losses[0].Kept < 203 || saved.Losses[0].Kept > 204 || saved.Losses[0].Had != 404 {
		t.Fatalf("%+v", saved)
	}
	same(t, "the salvage", log[:saved.Losses[0].Kept], serve(t, dir).salvagedLog("a"))

	r = serve(t, r.Options.Data)
	r.Client.Patience = 1
	_, err = r.Client.Read(t.Context(), "a", &events.ReadRequest{After: 300})
	wantError(t, err, "damaged")
	r.Client = servicetest.Connect(t, r.URL())
	_, err = r.Client.StageDesign(t.Context(), bus.NoWorld, second, nil)
	must(t, err)
	same(t, "the mended log", log, servicetest.Log(t, r.Client, "a", 0))
	r.verify()
}

func positionOf(t *testing.T, dir string, hash design.Hash) (nth int) {
	s, err := store.OpenExisting(dir, true)
	must(t, err)
	for blob, err := range s.ListBlobs(design.Hash{}) {
		must(t, err)
		if blob.ID.Hash == hash {
			break
		}
		nth++
	}
	must(t, s.Close())
	return nth
}
