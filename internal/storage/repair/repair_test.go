package repair_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/storage/repair"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// rig is a service that takes snapshots often, with two worlds on one forest.
type rig struct {
	*servicetest.Service
	t    *testing.T
	keys []*events.InstanceKey
}

var worlds = []string{"a", "b"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want an error with %q", err, says)
	}
}

func serve(t *testing.T, dir string) *rig {
	return &rig{Service: servicetest.Start(t, ingest.Options{Data: dir, Tuning: sequencer.Tuning{MinTail: 150, TailFactor: 0.1}}), t: t}
}

func start(t *testing.T) *rig {
	t.Parallel()
	r := serve(t, "")
	design, keys := servicetest.Forest(1, 2, 20_000)
	for _, world := range worlds {
		servicetest.Push(t, r.Client, world, design)
	}
	r.keys = keys
	return r
}

func (r *rig) send(world, event string) *events.Receipt {
	r.t.Helper()
	receipt, err := r.Client.Write(r.t.Context(), world, &events.Batch{Shard: client.NewID(), Settle: true, Events: []*events.Event{servicetest.Event(r.t, "%s", event)}})
	must(r.t, err)
	return receipt
}

// play fells 100 stems in each world, so many times.
func (r *rig) play(batches int) {
	for range batches {
		for _, world := range worlds {
			r.Write(world, servicetest.FellAll(r.keys[:100])...)
		}
		r.keys = r.keys[100:]
	}
}

func (r *rig) state(world string, request *events.StateRequest) *events.State {
	r.t.Helper()
	state, err := r.Client.State(r.t.Context(), world, request)
	must(r.t, err)
	return state
}

func (r *rig) backup(world, since string) string {
	r.t.Helper()
	request := new(events.BackupRequest)
	if since != "" {
		begins, err := repair.Begins(since)
		must(r.t, err)
		request.Since = begins[0].Mark
	}
	var data bytes.Buffer
	_, err := r.Client.Backup(r.t.Context(), world, request, &data)
	must(r.t, err)
	path := filepath.Join(r.t.TempDir(), "backup")
	must(r.t, os.WriteFile(path, data.Bytes(), 0o600))
	return path
}

func (r *rig) verify() *repair.Report {
	r.t.Helper()
	r.Stop()
	report, err := repair.Verify(r.t.Context(), r.Options.Data, false, nil)
	must(r.t, err)
	r.Resume()
	return report
}

// restored leaves the marks out, so that the logs can be compared. internal/test/restores tests those.
func restored(t *testing.T, until time.Time, files ...string) *rig {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "restored")
	_, err := repair.Restore(t.Context(), dir, repair.Restoring{Files: files, Until: until, Unmarked: true})
	must(t, err)
	return serve(t, dir)
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if !cmp.Equal(want, got, cmp.Comparer(proto.Equal)) {
		t.Fatalf("%s differs:\n%.2000s", what, cmp.Diff(want, got, protocmp.Transform()))
	}
}

func (r *rig) sameAs(other *rig) {
	r.t.Helper()
	for _, world := range worlds {
		same(r.t, world+"'s log", servicetest.Log(r.t, other.Client, world, 0), servicetest.Log(r.t, r.Client, world, 0))
		same(r.t, world+"'s state", other.state(world, new(events.StateRequest)), r.state(world, new(events.StateRequest)))
	}
}

func TestABackupUnderLoadHoldsAllThatWasAcknowledged(t *testing.T) {
	r := start(t)
	ctx, stop := context.WithCancel(t.Context())
	var last [2]atomic.Pointer[events.Batch]
	var writers sync.WaitGroup
	for i, world := range worlds {
		writers.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				batch := &events.Batch{Shard: "s", Events: servicetest.FellAll(r.keys[n*10%len(r.keys):][:10])}
				if _, err := r.Client.Write(t.Context(), world, batch); err != nil {
					t.Error(err)
					return
				}
				if n > 50 {
					last[i].Store(batch)
				}
			}
		})
	}
	servicetest.Eventually(t, "the load is on", func() bool { return last[0].Load() != nil && last[1].Load() != nil })
	acknowledged := []*events.Batch{last[0].Load(), last[1].Load()}
	file := r.backup(bus.NoWorld, "")
	stop()
	writers.Wait()

	copied := restored(t, time.Time{}, file)
	for i, world := range worlds {
		log := servicetest.Log(t, copied.Client, world, 0)
		same(t, "the log", servicetest.Log(t, r.Client, world, 0)[:len(log)], log)
		if receipt, err := copied.Client.Write(t.Context(), world, acknowledged[i]); err != nil || !receipt.Duplicate {
			t.Errorf("a batch from before the backup, sent again: %v, %v", receipt, err)
		}
	}
}

func TestAStalledBackupOrExportHoldsUpNoReceipt(t *testing.T) {
	long.Test(t)
	r := start(t)
	r.play(150)
	var page events.BackupPage
	must(t, r.Client.Call(t.Context(), bus.NoWorld, "backup", new(events.BackupRequest), &page))
	var rows events.RowPage
	must(t, r.Client.Call(t.Context(), "a", "rows", new(events.RowsRequest), &rows))
	if page.Next == "" || rows.Next == "" {
		t.Fatal("one page was all")
	}
	file := filepath.Join(r.Options.Data, "coppice.db")
	before, err := os.Stat(file)
	must(t, err)
	for seed, now := uint64(2), before; now.Size() == before.Size(); seed++ {
		design, _ := servicetest.Forest(seed, 1, 50_000)
		servicetest.Push(t, r.Client, "c", design)
		now, err = os.Stat(file)
		must(t, err)
	}
	rest := bytes.NewBuffer(page.Data)
	_, err = r.Client.Backup(t.Context(), bus.NoWorld, &events.BackupRequest{Page: page.Next}, rest)
	must(t, err)
	must(t, os.WriteFile(file+".backup", rest.Bytes(), 0o600))
	restored(t, time.Time{}, file+".backup").sameAs(r)
}

func TestIncrementalBackupsAndAPointInTime(t *testing.T) {
	long.Test(t)
	r := start(t)
	r.play(5)
	whole := r.backup(bus.NoWorld, "")
	r.play(2)
	r.send("a", `{"slot_saved": {"slot": "s"}}`)
	first := r.backup(bus.NoWorld, whole)
	r.send("a", `{"slot_loaded": {"slot": "s"}}`)
	then, thenState := time.Now(), r.state("a", new(events.StateRequest))
	late := &events.Batch{Shard: "late", Events: servicetest.FellAll(r.keys[len(r.keys)-1:])}
	_, err := r.Client.Write(t.Context(), "a", late)
	must(t, err)
	design, _ := servicetest.Forest(2, 1, 10)
	servicetest.Push(t, r.Client, "b", design)
	servicetest.Push(t, r.Client, "young", design)
	second := r.backup(bus.NoWorld, first)

	if a, b := size(t, whole), size(t, first); b > a/10 {
		t.Errorf("the whole backup has %d bytes, and the next %d", a, b)
	}
	restored(t, time.Time{}, second, whole, first).sameAs(r)
	_, err = repair.Restore(t.Context(), t.TempDir(), repair.Restoring{Files: []string{whole, second}})
	wantError(t, err, "not among these")
	_, err = repair.Restore(t.Context(), r.Options.Data, repair.Restoring{Files: []string{whole}})
	wantError(t, err, "holds data already")

	for _, files := range [][]string{{whole, first, second}, {r.backup(bus.NoWorld, "")}} {
		past := restored(t, then, files...)
		same(t, "the state", thenState, past.state("a", new(events.StateRequest)))
		if receipt, err := past.Client.Write(t.Context(), "a", late); err != nil || receipt.Duplicate || receipt.Seq != thenState.Seq+1 {
			t.Errorf("a batch from after that time, sent again: %v, %v", receipt, err)
		}
		if report := past.verify(); report.Worlds != 2 {
			t.Errorf("there are %d worlds", report.Worlds)
		}
		_, err = past.Client.Backup(t.Context(), bus.NoWorld, &events.BackupRequest{Since: "elsewhere-1"}, new(bytes.Buffer))
		wantError(t, err, "make a whole backup")
	}
}

func size(t *testing.T, path string) int64 {
	info, err := os.Stat(path)
	must(t, err)
	return info.Size()
}

func TestAWorldTravelsWithItsDesignsAndNothingElse(t *testing.T) {
	r := start(t)
	r.play(3)
	r.send("b", `{"level": "Forest", "player": "only-in-b", "actor_spawned": {"actor": "Hut", "class": "C", "at": [0, 0, 0]}}`)
	r.send("a", `{"level": "Forest", "actor_spawned": {"actor": "Barn", "class": "C", "at": [0, 0, 0], "design": {"components": [{"name": "Hay", "mesh": "M", "instances": [{"at": [1, 1, 1]}]}]}}}`)
	r.send("fork", `{"world_forked": {"world": "a"}}`)
	r.send("fork", `{"slot_saved": {"slot": "s"}}`)
	r.trim("a", time.Now())
	r.play(1)

	elsewhere := serve(t, "")
	for _, world := range []string{"a", "fork"} {
		data, err := os.ReadFile(r.backup(world, ""))
		must(t, err)
		_, err = elsewhere.Client.Import(t.Context(), world+"-copy", bytes.NewReader(data[:len(data)-1]))
		wantError(t, err, "cut short")
		_, err = elsewhere.Client.Import(t.Context(), world+"-copy", bytes.NewReader(data))
		must(t, err)
		_, err = elsewhere.Client.Import(t.Context(), world+"-copy", bytes.NewReader(data))
		wantError(t, err, "exists")
		same(t, "the log", servicetest.Log(t, r.Client, world, 0), servicetest.Log(t, elsewhere.Client, world+"-copy", 0))
		same(t, "the state", r.state(world, new(events.StateRequest)), elsewhere.state(world+"-copy", new(events.StateRequest)))
		if receipt := elsewhere.Write(world+"-copy", servicetest.FellAll(r.keys[:5])...); len(receipt.Issues) > 0 {
			t.Error(receipt)
		}
	}
	if report := elsewhere.verify(); report.Worlds != 2 {
		t.Error(report)
	}
}
