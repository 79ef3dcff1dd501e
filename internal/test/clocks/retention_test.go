package clocks_test

import (
	"testing"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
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

	options := node("wrong")
	options.Retain = 7 * day
	wrong := start(t, options, 40*day)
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
