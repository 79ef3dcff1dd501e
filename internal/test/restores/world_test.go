package restores

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/oklog/ulid/v2"
	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func (r *rig) trim(world string) {
	r.t.Helper()
	request := &events.TrimRequest{Before: timestamppb.Now(), Apply: true}
	must(r.t, r.Client.Call(r.t.Context(), world, "trim", request, new(events.Trim)))
}

// wantRestored holds that valley's log is that of a backup, and then a mark.
func (r *rig) wantRestored(backedUp []*events.Event) {
	r.t.Helper()
	log := r.log(valley)
	if len(log) <= len(backedUp) || log[len(backedUp)].GetWorldRestored() == nil {
		r.t.Fatalf("there is no mark after %d of %d events", len(backedUp), len(log))
	}
	same(r.t, "the restored log", backedUp, log[:len(backedUp)])
}

func TestThePreviewAndRunningAgain(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{})
	r.fell(valley, 9)
	backedUp := r.log(valley)
	until := backedUp[9].Time.AsTime().Format(time.RFC3339Nano)
	r.fell(valley, 7)
	restore := []string{"restore", r.backup(), "--world", valley, "--until", until}
	apply := slices.Concat(restore, []string{"--apply"})

	r.run(0, "lost:    7 events, from seq 11 on", restore...)
	same(t, "the log's length after a preview", 17, len(r.log(valley)))
	r.run(0, "restored valley to seq 10", apply...)
	r.wantRestored(backedUp)
	r.run(0, "restored to this point already", apply...)
	r.fell(valley, 2)
	r.run(1, "has had 2 events since; nothing was changed", apply...)
	same(t, "the log's length", 13, len(r.log(valley)))

	r.run(1, "the backup has no world heath", "restore", restore[1], "--world", "heath")
	r.run(1, "from before that time", "restore", restore[1], "--world", valley, "--until", "2001-01-01 00:00")
	r.run(2, "give one or the other", "restore", restore[1], "--world", valley, "--data", t.TempDir())
	r.run(2, "go with --world", "restore", restore[1], "--apply", "--data", t.TempDir())
	r.run(2, "give --data", "restore", restore[1])
}

func TestARequestThatIsRepeatedOrUnsoundChangesNothing(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{})
	var export bytes.Buffer
	_, err := r.Client.Backup(t.Context(), valley, new(events.BackupRequest), &export)
	must(t, err)
	request := &events.RestoreRequest{Id: ulid.Make().String()}
	first, err := r.Client.Restore(t.Context(), valley, bytes.NewReader(export.Bytes()), request)
	must(t, err)
	r.fell(valley, 3)
	want := r.log(valley)

	again := new(events.Restoration)
	must(t, r.Client.Call(t.Context(), valley, "restore", request, again))
	same(t, "the answer to a repeat", first, again.Mark)
	for world, file := range map[string][]byte{valley: export.Bytes()[:export.Len()-1], moor: export.Bytes()} {
		request := &events.RestoreRequest{Id: ulid.Make().String()}
		_, err := r.Client.Restore(t.Context(), world, bytes.NewReader(file), request)
		if !client.HasCode(err, events.Invalid) {
			t.Errorf("a wrong file for %s gets %v", world, err)
		}
	}
	same(t, "the log", want, r.log(valley))
}

// spoil flips a byte of the stopped service's nth block.
func (r *rig) spoil(nth byte) {
	path := filepath.Join(r.Options.Data, store.FileName)
	db, err := bolt.Open(path, 0o600, &bolt.Options{ReadOnly: true})
	must(r.t, err)
	var value []byte
	must(r.t, db.View(func(tx *bolt.Tx) error {
		value = bytes.Clone(tx.Bucket([]byte("blocks")).Get([]byte{7: nth}))
		return nil
	}))
	must(r.t, db.Close())
	file, err := os.ReadFile(path)
	must(r.t, err)
	spoilt := bytes.Clone(value)
	spoilt[len(spoilt)/2] ^= 1
	must(r.t, os.WriteFile(path, bytes.ReplaceAll(file, value, spoilt), 0o600))
}

func TestNothingServesTheLostHistory(t *testing.T) {
	t.Parallel()
	for name, mishap := range map[string]func(*rig){
		"played on": func(*rig) {},
		"trimmed":   func(r *rig) { r.trim(valley) },
		"deleted":   func(r *rig) { r.run(0, "deleted", "world", "delete", "--world", valley, "--apply") },
		"damaged": func(r *rig) {
			r.Stop()
			r.spoil(3) // After the two designs, it is valley's first batch.
			r.run(1, "damaged", "verify", "--data", r.Options.Data)
			r.Resume()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testNothingServesTheLostHistory(t, mishap)
		})
	}
}

func testNothingServesTheLostHistory(t *testing.T, mishap func(*rig)) {
	r := start(t, ingest.Options{})
	kept := r.fell(valley, 9)
	r.Write(valley, servicetest.Event(t, `{"slot_saved": {"slot": "kept"}}`))
	backedUp := r.log(valley)
	earlier := r.backup()
	file := r.path("valley.world")
	r.run(0, "checked it", "world", "export", file, "--world", valley)
	lost := r.fell(valley, 20)
	r.fell(valley, 20)
	r.fell(moor, 5)
	past := &events.StateRequest{AtSeq: new(uint64(31))}
	r.valleyState(past) // Now it is cached.
	mishap(r)

	r.restoreValley(file)
	r.fell(valley, 19)
	pastState := r.valleyState(new(events.StateRequest))
	r.fell(valley, 30)
	want := map[string][]*events.Event{valley: r.log(valley), moor: r.log(moor)}
	check := func(r *rig) {
		t.Helper()
		r.wantRestored(backedUp)
		for world, log := range want {
			same(t, world, log, r.log(world)[:len(log)])
		}
		same(t, "a past state", pastState, r.valleyState(past))
		r.valleyState(&events.StateRequest{Slot: "kept"})
		if receipt, err := r.Client.Write(t.Context(), valley, kept); err != nil || !receipt.Duplicate {
			t.Errorf("a batch from before the backup, sent again: %v, %v", receipt, err)
		}
	}
	wantForgotten := func(r *rig) {
		t.Helper()
		if receipt, err := r.Client.Write(t.Context(), valley, lost); err != nil || receipt.Duplicate {
			t.Errorf("a lost batch, sent again: %v, %v", receipt, err)
		}
	}
	check(r)
	r.run(1, "make a whole backup", "backup", r.path("later"), "--since", earlier)

	r.Stop()
	saved := t.TempDir()
	r.run(0, "2 worlds, 67 events", "salvage", "--data", r.Options.Data, "--to", saved)
	r.run(0, "", "shrink", "--data", r.Options.Data, "--apply")
	r.run(0, "sound: 2 worlds, 67 events", "verify", "--data", r.Options.Data)
	salvaged := &rig{Service: servicetest.Start(t, ingest.Options{Data: saved}), t: t}
	check(salvaged)
	wantForgotten(salvaged)
	r.Resume()
	check(r)

	whole := r.backup()
	wantForgotten(r)
	later := r.path("later")
	r.run(0, "checked it", "backup", later, "--since", whole)
	r.run(0, "sound: 2 worlds, 87 events", "verify", whole, later)
	r.restoreAll(whole)
	check(r)
	wantForgotten(r)
}

// A reader's answer is of one history, and the other world's writer notices nothing.
func TestRestoresUnderLoad(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{})
	r.fell(valley, 40)
	file := r.backup()
	others := r.keys[1000:]
	done := make(chan struct{})
	var running sync.WaitGroup
	defer running.Wait()
	defer close(done)
	repeat := func(step func(n int) error) {
		running.Go(func() {
			for n := 0; ; n++ {
				select {
				case <-done:
					return
				default:
				}
				if err := step(n); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	repeat(func(n int) error {
		batch := &events.Batch{Shard: "s", Epoch: new(uint64(1)), Events: servicetest.FellAll(others[n%1000:][:1])}
		_, err := r.Client.Write(t.Context(), moor, batch)
		return err
	})
	repeat(func(int) error {
		page, err := r.Client.Read(t.Context(), valley, &events.ReadRequest{After: 41})
		if err == nil && len(page.Events) > 0 && page.Events[0].GetWorldRestored().GetEpoch() != page.Epoch {
			t.Errorf("an answer in epoch %d begins with %v", page.Epoch, page.Events[0])
		}
		return err
	})
	for round := range 5 {
		r.restoreValley(file)
		r.fell(valley, 30-round)
		now := r.valleyState(new(events.StateRequest))
		r.fell(valley, 1)
		same(t, "a past state", now, r.valleyState(&events.StateRequest{AtSeq: &now.Seq}))
	}
}

func TestALeaseFromTheBackupRunsOut(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := start(t, ingest.Options{})
	lease := func(shard string, seconds int) {
		started := servicetest.Event(t, `{"shard_started": {"lease": %d}}`, seconds)
		_, err := r.Client.Write(t.Context(), valley, &events.Batch{Shard: shard, Events: []*events.Event{started}})
		must(t, err)
	}
	hasEvicted := func() bool {
		log := r.log(valley)
		return log[len(log)-1].GetShardEvicted().GetShard() == "dead"
	}
	lease("dead", 1)
	until := r.log(valley)[1].Time.AsTime().Format(time.RFC3339Nano)
	r.fell(valley, 10)
	lease("dead", 3600)
	// After this the service knows the leases as of a later seq than the backup's.
	_, err := r.Client.Read(t.Context(), valley, &events.ReadRequest{Shard: "dead"})
	must(t, err)
	r.run(0, "restored valley to seq 2", "restore", r.backup(), "--world", valley, "--until", until, "--apply")
	servicetest.Eventually(t, "the earlier lease has run out", hasEvicted)
}

func TestARestoreIsInTheAuditList(t *testing.T) {
	eachWay(t, func(t *testing.T, restore func(*rig, string)) {
		r := start(t, ingest.Options{})
		restore(r, r.backup())
		var list events.ActionList
		request := &events.AuditRequest{Types: []string{"restore"}}
		must(t, r.Client.Call(t.Context(), bus.NoWorld, "audit", request, &list))
		if len(list.Actions) != 1 || list.Actions[0].Reason != "ticket 812" || !strings.Contains(list.Actions[0].Detail, "all.backup") {
			t.Errorf("the list has %v", list.Actions)
		}
	})
}
