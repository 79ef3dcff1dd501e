package history_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/inmemory"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/stored"
)

type sweepRig struct {
	*testing.T
	service *inmemory.Service
	now     time.Time
}

func newSweepRig(t *testing.T) *sweepRig {
	r := &sweepRig{T: t, service: inmemory.Start(t, sequencer.Tuning{}), now: time.Now()}
	t.Cleanup(r.service.Close)
	return r
}

func (r *sweepRig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// build stages a design of its own, and a manifest of that.
func (r *sweepRig) build(seed uint64) (level, manifest string) {
	forest, _ := servicetest.Forest(seed, 1, 10)
	level, err := r.service.Client().StageDesign(r.Context(), bus.NoWorld, forest, nil)
	r.must(err)
	manifest, err = r.service.Client().StageManifest(r.Context(), bus.NoWorld, &events.Manifest{Levels: map[string]string{"Forest": level}})
	r.must(err)
	return level, manifest
}

func (r *sweepRig) bind(manifest string) error {
	set := servicetest.Event(r, `{"design_set": {"manifest": %q}}`, manifest)
	_, err := r.service.Client().Write(r.Context(), "a", &events.Batch{Shard: "designer", Events: []*events.Event{set}})
	return err
}

func (r *sweepRig) keep(request *events.KeepRequest) {
	r.must(r.service.Call(r.Context(), bus.NoWorld, "keep", request, new(events.Kept)))
}

// sweepAfter lets time pass, and sweeps. meanwhile runs between the sweep's reading and its commit.
func (r *sweepRig) sweepAfter(d time.Duration, meanwhile ...func()) history.Swept {
	r.now = r.now.Add(d)
	commit := func(marking *stored.Marking) error {
		for _, f := range meanwhile {
			f()
		}
		return r.service.Sequencer.Mark(marking)
	}
	past := history.New(r.service.Store, slog.New(slog.DiscardHandler))
	swept, err := past.Sweep(r.Context(), history.Sweep{Now: r.now, Due: r.now.Add(-history.Grace), Commit: commit})
	r.must(err)
	r.service.Restart()
	return swept
}

func (r *sweepRig) wantStored(want bool, hashes ...string) {
	r.Helper()
	for i, hash := range hashes {
		_, err := r.service.Store.Blob(design.ParseHash(hash))
		if errors.Is(err, store.ErrNoBlob) == want {
			r.Errorf("blob %d: %v, and it should be stored: %t", i, err, want)
		}
	}
}

func TestUnusedBlobsGoAfterTheirGrace(t *testing.T) {
	r := newSweepRig(t)
	boundLevel, bound := r.build(1)
	keptLevel, kept := r.build(2)
	unusedLevel, unused := r.build(3)
	r.must(r.bind(bound))
	r.keep(&events.KeepRequest{Manifest: kept})

	waiting := r.sweepAfter(0).Waiting
	r.sweepAfter(history.Grace - time.Second)
	r.wantStored(true, unusedLevel, unused)
	if swept := r.sweepAfter(time.Second); waiting == 0 || swept != (history.Swept{Freed: waiting}) {
		t.Errorf("%d bytes waited, and then came %+v", waiting, swept)
	}
	r.wantStored(false, unusedLevel, unused)
	r.wantStored(true, boundLevel, bound, keptLevel, kept)
	if err := r.bind(unused); !client.HasCode(err, events.NotFound) {
		t.Errorf("binding a freed manifest: %v", err)
	}

	r.keep(&events.KeepRequest{Manifest: kept, Forget: true})
	r.must(r.service.Call(t.Context(), "a", "delete", &events.DeleteRequest{Apply: true}, new(events.Deletion)))
	r.sweepAfter(history.Grace)
	r.wantStored(true, boundLevel, bound, keptLevel, kept)
	r.sweepAfter(history.Grace)
	r.wantStored(false, boundLevel, bound, keptLevel, kept)
}

func TestAWriteThatRacesASweepKeepsItsDesigns(t *testing.T) {
	for sweepsBefore := range 2 {
		t.Run(fmt.Sprint(sweepsBefore), func(t *testing.T) {
			r := newSweepRig(t)
			level, manifest := r.build(1)
			for range sweepsBefore {
				r.sweepAfter(history.Grace)
			}
			r.sweepAfter(history.Grace, func() { r.must(r.bind(manifest)) })
			if swept := r.sweepAfter(history.Grace); swept != (history.Swept{}) {
				t.Errorf("%+v", swept)
			}
			r.wantStored(true, level, manifest)
		})
	}
}

func TestADesignOutlastsAManifestThatNamesIt(t *testing.T) {
	r := newSweepRig(t)
	level, _ := r.build(1)
	var late string
	r.sweepAfter(0, func() {
		var err error
		late, err = r.service.Client().StageManifest(t.Context(), bus.NoWorld, &events.Manifest{Levels: map[string]string{"Cave": level}})
		r.must(err)
	})
	r.sweepAfter(history.Grace)
	r.sweepAfter(history.Grace - time.Second)
	r.must(r.bind(late))
}

func TestABackupCarriesTheMarks(t *testing.T) {
	r := newSweepRig(t)
	_, kept := r.build(1)
	_, unused := r.build(2)
	r.keep(&events.KeepRequest{Manifest: kept})
	r.sweepAfter(0)
	var file bytes.Buffer
	r.must(r.service.Store.Dump(&file, new(stored.Begin)))

	for _, hasMarks := range []bool{true, false} {
		restored := newSweepRig(t)
		loader := restored.service.Store.NewLoader()
		for entry, err := range store.ArchiveEntries(bytes.NewReader(file.Bytes())) {
			r.must(err)
			if !hasMarks {
				entry.Mark = nil
			}
			r.must(loader.Add(entry))
		}
		_, err := loader.Finish(nil)
		r.must(err)
		restored.sweepAfter(history.Grace)
		restored.wantStored(true, kept)
		// A backup without marks can't tell that this one wasn't staged on purpose.
		restored.wantStored(!hasMarks, unused)
	}
}
