package clocks_test

import (
	"testing"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// overdue is a world whose events are 10 days old. A pass of retention takes the worlds by name, so once this
// one is trimmed, the pass has seen all the others.
const overdue = "zz"

// writeOldAndNew gives overdue its events, and the world w one that is new.
func (r *rig) writeOldAndNew() {
	// A start on a log, and a write, have both clocks of the service running before the time passes.
	r.write(overdue)
	r.restart(0)
	r.write(overdue)
	r.machine.Pass(10 * day)
	r.write("w")
}

func (r *rig) awaitTrim(world string) {
	r.t.Helper()
	servicetest.Eventually(r.t, world+" is trimmed", func() bool {
		// A read that the trim overtakes may fail.
		page, err := r.Client.Read(r.t.Context(), world, new(events.ReadRequest))
		return err == nil && len(page.Events) == 0
	})
}

// retainAt starts the service again with its clock ahead by so much, and waits for a pass that retains 7 days.
func (r *rig) retainAt(ahead time.Duration) {
	r.t.Helper()
	r.Options.Retain = 7 * day
	r.restart(ahead)
	r.awaitLog("retention has looked at every world")
}

// writeAhead writes one event while the machine and a shard on it are 30 days ahead.
func (r *rig) writeAhead(world string) {
	r.t.Helper()
	r.machine.SetAhead(30 * day)
	must(r.t, r.send(world, r.machine.True().Add(30*day)))
	r.machine.SetAhead(0)
}

// wantKeptThroughAWrongStart checks that a start 30 days ahead neither trims a world nor bars it.
func (r *rig) wantKeptThroughAWrongStart(world string, count int) {
	r.t.Helper()
	r.retainAt(30 * day)
	r.retainAt(0)
	r.write(world)
	r.wantNotAhead(world, count+1)
}

// forgetConfirmedTimes stops the service, and leaves its folder as a kill or an earlier release may: with none stored.
func (r *rig) forgetConfirmedTimes() {
	r.Stop()
	data, err := store.Open(r.Options.Data)
	must(r.t, err)
	must(r.t, data.SetConfirmedTime(store.ForRetention, time.UnixMicro(0)))
	must(r.t, data.SetConfirmedTime(store.ForRealTime, time.UnixMicro(0)))
	must(r.t, data.Close())
}

func TestOneWriteThatIsAheadCostsNoOtherWorldItsHistory(t *testing.T) {
	t.Parallel()
	reset := func(r *rig) { r.run(0, "reset-clock", "--data", r.Options.Data, "--apply") }
	for _, folder := range []struct {
		name   string
		change func(*rig)
		events int
	}{
		{"as it is", func(*rig) {}, 1},
		{"without confirmed times", (*rig).forgetConfirmedTimes, 1},
		{"reset", func(r *rig) { r.forgetConfirmedTimes(); reset(r) }, 1},
		{"restored", (*rig).moveToRestored, 2},
	} {
		t.Run(folder.name, func(t *testing.T) {
			t.Parallel()
			r := start(t, ingest.Options{}, 0)
			r.write("w")
			r.write("other")
			r.writeAhead("w")
			folder.change(r)
			r.wantKeptThroughAWrongStart("other", folder.events)
			if times := r.times("w"); len(times) != folder.events+1 {
				t.Errorf("the events that are left in w are from %v", times)
			}
		})
	}
}

func TestOneJumpOfTheLogConfirmsNoOther(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{}, 0)
	r.write("w")
	r.write("other")
	for _, ahead := range []time.Duration{30 * day, 32 * day, 40 * day, 300 * day} {
		r.machine.SetAhead(ahead)
		for range 20 {
			must(t, r.send("w", r.machine.True().Add(ahead)))
		}
	}
	r.machine.SetAhead(0)
	r.moveToRestored()
	r.wantKeptThroughAWrongStart("other", 2)
}

func TestAFolderThatBeganAheadConfirmsNoLaterJump(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{}, 30*day)
	r.writeAhead("w")
	r.restart(30 * day)
	r.restart(0)
	r.write("other")
	r.wantKeptThroughAWrongStart("other", 1)
}

func TestALogWithoutGapsIsTrimmedAtOnceWithoutAConfirmedTime(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{}, 0)
	r.write(overdue)
	for gap := 5 * day; gap > time.Second; gap /= 2 {
		r.machine.Pass(gap)
		r.write("w")
	}
	r.forgetConfirmedTimes()
	r.retainAt(0)
	r.awaitTrim(overdue)
	r.awaitLog(`"retention has trimmed a world" world=zz events=1`)
}

func TestWhatANodeThatIsBehindLogsIsKeptForTheWholeAge(t *testing.T) {
	long.Test(t)
	t.Parallel()
	node := newCluster(t)
	right := start(t, node("right"), 0)
	right.write("w")
	right.Stop() // Only the other node can take the next writes.
	behind := start(t, node("behind"), -30*day)
	behind.write("new")
	behind.write("new")
	behind.Stop()

	right.restart(0)
	right.wantNotAhead("new", 2)
	right.retainAt(0)
	right.wantNotAhead("new", 2)

	right.machine.Pass(8 * day)
	right.write("w")
	right.retainAt(0)
	right.awaitTrim("new")
}

func TestAnIdFromTheFarFutureHoldsNoHistory(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{}, 0)
	must(t, r.send(overdue, r.machine.True().Add(365*day)))
	r.writeOldAndNew()
	r.retainAt(0)
	r.awaitTrim(overdue)
}

func TestAStartUnderAWrongClockTrimsNothing(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{}, 0)
	r.writeOldAndNew()
	r.Options.Retain = 7 * day
	r.restart(30 * day)
	r.awaitTrim(overdue)
	r.write("w")
	r.wantNotAhead("w", 2)
}

func TestALogThatIsAheadConfirmsNothingAtTheNextStart(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{}, 0)
	r.writeOldAndNew()
	r.restart(30 * day)
	must(t, r.send("beside", r.machine.True().Add(30*day)))
	r.Options.Retain = 7 * day
	r.restart(30 * day)
	r.awaitTrim(overdue)
	r.write("w")
	if times := r.times("w"); len(times) != 2 {
		t.Errorf("the events that are left are from %v", times)
	}
}

func TestOneNodesWrongClockTrimsNothing(t *testing.T) {
	long.Test(t)
	t.Parallel()
	node := newCluster(t)
	right := start(t, node("right"), 0)
	right.writeOldAndNew()
	right.Stop() // Only the other node can take the next writes.

	wrong := start(t, node("wrong"), 40*day)
	must(t, wrong.send("other", right.machine.True()))
	wrong.retainAt(40 * day)
	// A new node doubts the gap in the log, and makes up for enough of it in two days.
	wrong.machine.Pass(2 * day)
	right.machine.Pass(2 * day)
	wrong.retainAt(40 * day)
	right.Resume()
	right.awaitTrim(overdue)
	must(t, wrong.send("w", right.machine.True()))
	right.wantNotAhead("w", 2)
}

func TestRetentionMakesUpForARealStop(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{Retain: 7 * day}, 0)
	r.write("w")
	r.Stop()
	r.machine.Pass(30 * day)
	r.Resume()
	// Each start makes a pass, and none of these runs is long enough by itself.
	for range 3 {
		r.write("other")
		r.machine.Pass(day)
		r.restart(0)
	}
	r.awaitTrim("w")
}

func TestATrimFromAMachineWhoseClockIsAheadIsRefused(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{}, -30*day)
	must(t, r.send("w", time.Now().Add(-30*day)))
	trim := []string{"trim", "--all-worlds", "--older-than", "7d", "--apply"}
	r.wantSaid(r.run(1, trim...), "ahead of the service's time")

	// The service's clock now jumps to the same wrong time.
	r.machine.SetAhead(0)
	r.wantSaid(r.run(1, trim...), "ahead of the service's time")
	r.wantNotAhead("w", 1)

	// After a start, nothing tells that from a real stop. The trim goes ahead, but must bar no write.
	r.restart(0)
	output := r.run(0, trim...)
	r.wantSaid(output, "no world has had a write for over a day")
	r.wantSaid(output, "trimmed 1 event")
	must(t, r.send("w", time.Now().Add(-30*day+time.Hour)))
}
