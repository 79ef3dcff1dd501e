package clocks_test

import (
	"path/filepath"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// bar leaves three worlds as a service does that believes a clock 30 days ahead: one is trimmed, one is trimmed and has
// an event from then, and one is deleted and made again.
func (r *rig) bar() (worlds []string) {
	worlds = []string{"trimmed", "written", "deleted"}
	for _, world := range worlds {
		r.write(world)
		r.Write(world, servicetest.Event(r.t, `{"slot_saved": {"slot": "kept"}}`))
	}
	r.machine.SetAhead(30 * day)
	wrongNow := time.Now().Add(30 * day)
	must(r.t, r.send("written", wrongNow))
	ctx := r.t.Context()
	trim := &events.TrimRequest{Before: timestamppb.New(wrongNow.Add(-7 * day)), Apply: true}
	must(r.t, r.Client.Call(ctx, "trimmed", "trim", trim, new(events.Trim)))
	must(r.t, r.Client.Call(ctx, "written", "trim", trim, new(events.Trim)))
	must(r.t, r.Client.Call(ctx, "deleted", "delete", &events.DeleteRequest{Apply: true}, new(events.Deletion)))
	must(r.t, r.Client.Call(ctx, "deleted", "create", new(events.CreateRequest), new(events.Receipt)))
	r.machine.SetAhead(0)
	return worlds
}

// moveToRestored goes on from a restored backup, with the service stopped.
func (r *rig) moveToRestored() {
	backup := filepath.Join(r.t.TempDir(), "all.backup")
	r.run(0, "backup", backup)
	r.Stop()
	r.Options.Data = r.t.TempDir()
	r.run(0, "restore", backup, "--data", r.Options.Data)
}

func (r *rig) wantTooOld(world string, sent time.Time) {
	r.t.Helper()
	err := r.send(world, sent)
	if !client.HasCode(err, events.TooOld) {
		r.t.Fatalf("a write to %s gets %v", world, err)
	}
}

func (r *rig) state(world string) *events.State {
	r.t.Helper()
	state, err := r.Client.State(r.t.Context(), world, new(events.StateRequest))
	must(r.t, err)
	return state
}

func TestABarredFolderTakesWritesAfterAReset(t *testing.T) {
	long.Test(t)
	t.Parallel()
	r := start(t, ingest.Options{}, 0)
	worlds := r.bar()
	r.moveToRestored()
	reset := func(flags ...string) string {
		r.Stop()
		defer r.Resume()
		output := r.run(0, append([]string{"reset-clock", "--data", r.Options.Data}, flags...)...)
		r.run(0, "verify", "--data", r.Options.Data)
		return output
	}

	r.wantSaid(reset(), "trimmed: with --apply, it takes writes again")
	for _, world := range worlds {
		r.wantTooOld(world, time.Now())
	}

	r.wantSaid(reset("--apply"), "written: new events get wrong times until")
	for _, world := range worlds {
		r.wantTooOld(world, time.Now().Add(-time.Hour))
		r.write(world)
	}
	r.wantNotAhead("trimmed", 2) // The first is the mark of the restore.
	r.wantNotAhead("deleted", 1)

	before := r.state("written")
	r.wantSaid(reset("--apply", "--fold"), "at the cost of 3 events")
	after := r.state("written")
	if !proto.Equal(&events.State{GameRecords: before.GameRecords}, &events.State{GameRecords: after.GameRecords}) {
		t.Errorf("the state was %v, and is %v", before, after)
	}
	r.write("written")
	r.moveToRestored()
	r.Resume()
	r.write("written")
	r.wantNotAhead("written", 3)
	r.Write("written", servicetest.Event(t, `{"slot_loaded": {"slot": "kept"}}`))
	r.wantSaid(reset(), "no world's times are ahead")
}

func TestAResetChangesNoNodesFolder(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{}, 0)
	folder := t.TempDir()
	must(t, store.Marker{Cluster: "live", Partitions: 1}.Write(folder))
	r.wantSaid(r.run(1, "reset-clock", "--data", folder, "--apply"), "begin a new cluster")
}
