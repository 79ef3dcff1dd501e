package repair_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/repair"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// spoil flips a byte of the nth value in a bucket of a stopped service, in every copy that the file has of it.
func (r *rig) spoil(bucket string, nth int) {
	path := filepath.Join(r.Options.Data, store.FileName)
	db, err := bolt.Open(path, 0o600, &bolt.Options{ReadOnly: true})
	must(r.t, err)
	var value []byte
	must(r.t, db.View(func(tx *bolt.Tx) error {
		c := tx.Bucket([]byte(bucket)).Cursor()
		for _, value = c.First(); nth > 0; nth-- {
			_, value = c.Next()
		}
		value = bytes.Clone(value)
		return nil
	}))
	must(r.t, db.Close())
	file, err := os.ReadFile(path)
	must(r.t, err)
	spoilt := bytes.Clone(value)
	spoilt[len(spoilt)/2] ^= 1
	must(r.t, os.WriteFile(path, bytes.ReplaceAll(file, value, spoilt), 0o600))
}

// salvagedLog returns a world's log without the mark that must end it.
func (r *rig) salvagedLog(world string) []*events.Event {
	log := servicetest.Log(r.t, r.Client, world, 0)
	if log[len(log)-1].GetWorldRestored() == nil {
		r.t.Fatalf("%s ends with %v", world, log[len(log)-1])
	}
	return log[:len(log)-1]
}

func TestDamageIsNamedNeverServedAndSalvaged(t *testing.T) {
	long.Test(t)
	r := start(t)
	r.play(10)
	logs := [][]*events.Event{servicetest.Log(t, r.Client, "a", 0), servicetest.Log(t, r.Client, "b", 0)}
	r.Stop()
	r.spoil("blocks", 8) // After two designs and three rounds, it is a's fourth batch.
	_, err := repair.Verify(t.Context(), r.Options.Data, false, nil)
	wantError(t, err, "world a, at seq 302")

	r.Resume()
	r.Client = servicetest.Connect(t, r.URL())
	r.Client.Patience = 1
	_, err = r.Client.Read(t.Context(), "a", &events.ReadRequest{After: 310})
	wantError(t, err, "damaged")
	r.Stop()

	dir := filepath.Join(t.TempDir(), "saved")
	saved, err := repair.Salvage(t.Context(), r.Options.Data, dir, nil)
	must(t, err)
	if len(saved.Losses) != 1 || saved.Losses[0].World != "a" || saved.Losses[0].Kept != 301 || saved.Losses[0].Had != 1001 {
		t.Fatalf("%+v", saved)
	}
	after := serve(t, dir)
	same(t, "a", logs[0][:301], after.salvagedLog("a"))
	same(t, "b", logs[1], after.salvagedLog("b"))
	again := &events.Batch{Id: logs[1][1].BatchId, Shard: "test"}
	_, keys := servicetest.Forest(1, 2, 20_000)
	again.Events = servicetest.FellAll(keys[:100])
	if receipt, err := after.Client.Write(t.Context(), "b", again); err != nil || !receipt.Duplicate {
		t.Errorf("a saved batch, sent again: %v, %v", receipt, err)
	}
}

func TestBadSnapshotsAreFoundAndRebuilt(t *testing.T) {
	for name, spoil := range map[string]func(*rig){
		"damaged": func(r *rig) { r.spoil("parts", 1) },
		"wrong": func(r *rig) { // It passes its checksums.
			s, err := store.OpenExisting(r.Options.Data, false)
			must(r.t, err)
			rebuilt, err := history.New(s, r.Options.Log).Rebuild("a", 401)
			rebuilt.World.Clocks.Play = 99
			must(r.t, errors.Join(err, history.WriteSnapshot(s, "a", rebuilt.World), s.Close()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			r.play(6)
			r.Stop()
			spoil(r)
			if _, err := repair.Verify(t.Context(), r.Options.Data, false, nil); !errors.Is(err, repair.ErrSnapshot) {
				t.Fatal(err)
			}
			if report, err := repair.Verify(t.Context(), r.Options.Data, true, nil); err != nil || len(report.Rebuilt) != 1 {
				t.Fatal(report, err)
			}
			if report := r.verify(); report.Snapshots < 4 {
				t.Errorf("there are %d snapshots", report.Snapshots)
			}
		})
	}
}

// Whatever is destroyed, a salvage gives each world a true beginning of its log, in whole batches.
func TestASalvageOfAnyWreckIsTrue(t *testing.T) {
	long.Test(t)
	r := start(t)
	r.play(20)
	logs := map[string][]*events.Event{"a": servicetest.Log(t, r.Client, "a", 0), "b": servicetest.Log(t, r.Client, "b", 0)}
	used := int(r.used())
	r.Stop()
	sound, err := os.ReadFile(filepath.Join(r.Options.Data, store.FileName))
	must(t, err)
	random, kept := rand.New(rand.NewPCG(8, 0)), 0
	for round := range 12 {
		file, from, to := bytes.Clone(sound), t.TempDir(), t.TempDir()
		switch at := used/2 + random.IntN(used/2); round % 3 {
		case 0:
			file = file[:at]
		case 1:
			clear(file[at:][:20_000])
		default:
			clear(file[:8192]) // Both headers.
		}
		must(t, os.WriteFile(filepath.Join(from, store.FileName), file, 0o600))
		_, verdict := repair.Verify(t.Context(), from, false, nil)
		saved, err := repair.Salvage(t.Context(), from, to, nil)
		if err != nil && round%3 == 0 {
			wantError(t, err, "nothing in the file is sound")
			continue
		}
		must(t, err)
		after := serve(t, to)
		list, err := after.Client.Worlds(t.Context(), new(events.WorldsRequest))
		must(t, err)
		for _, w := range list.Worlds {
			same(t, fmt.Sprint("round ", round), logs[w.World][:w.Seq-1], after.salvagedLog(w.World))
			if kept++; w.Seq%100 != 2 {
				t.Errorf("round %d: %s ends within a batch, at %d", round, w.World, w.Seq)
			}
		}
		if whole := saved.Events == 4002; verdict == nil && !whole || round%3 == 2 && (verdict == nil || !whole) {
			t.Errorf("round %d: verify says %v, and the salvage %+v", round, verdict, saved)
		}
		after.Stop()
	}
	if kept < 12 {
		t.Errorf("only %d worlds were saved in all", kept)
	}
}

func smallBackup(f *testing.F, world string) []byte {
	s := servicetest.Start(f, ingest.Options{})
	design, keys := servicetest.Forest(1, 1, 3)
	servicetest.Push(f, s.Client, "a", design)
	s.Write("a", servicetest.FellAll(keys)...)
	var data bytes.Buffer
	if _, err := s.Client.Backup(f.Context(), world, new(events.BackupRequest), &data); err != nil {
		f.Fatal(err)
	}
	s.Stop()
	return data.Bytes()
}

func FuzzAChangedBackupIsNeverSound(f *testing.F) {
	sound := smallBackup(f, bus.NoWorld)
	for at := 0; at < len(sound); at += 7 {
		f.Add(at, byte(1<<(at%8)), false)
		f.Add(at, byte(0), true)
	}
	f.Fuzz(func(t *testing.T, at int, flip byte, cut bool) {
		changed := bytes.Clone(sound)
		at = int(uint(at) % uint(len(sound)))
		if changed[at] ^= flip; cut {
			changed = changed[:at]
		}
		if _, err := store.CheckArchive(bytes.NewReader(changed)); (err == nil) != bytes.Equal(changed, sound) {
			t.Fatalf("at %d: %v", at, err)
		}
	})
}

func FuzzImport(f *testing.F) {
	f.Add(smallBackup(f, "a"))
	s, err := store.Open(f.TempDir())
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = s.Close() })
	f.Fuzz(func(t *testing.T, data []byte) {
		if run := s.NewRun("w"); run.Import(bytes.NewReader(data)) == nil && run.Facts() != 4 {
			t.Fatalf("%d events were imported", run.Facts())
		}
	})
}
