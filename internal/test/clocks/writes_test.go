package clocks_test

import (
	"slices"
	"testing"
	"time"

	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/test/long"
)

func TestAClockAheadGivesNoWriteItsTime(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{}, 0)
	r.write("w")

	r.machine.SetAhead(day)
	r.write("w")
	r.wantNotAhead("w", 2)
	if jump := r.gauge("coppice_clock_jump_seconds"); jump < day/2 {
		t.Errorf("the metric has a jump of %v", jump)
	}

	r.restart(day)
	r.write("w")
	r.write("new")
	r.wantNotAhead("w", 3)
	r.wantNotAhead("new", 1)

	r.machine.SetAhead(0)
	if jump := r.gauge("coppice_clock_jump_seconds"); jump != 0 {
		t.Errorf("the clock is right again, and the metric has a jump of %v", jump)
	}
}

func TestTheFirstWriteAfterARealStopGetsItsTime(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{}, 0)
	r.write("w")
	r.Stop()
	r.machine.Pass(30 * day)
	r.Resume()
	sent := r.machine.True().Truncate(time.Millisecond)
	r.write("w")
	if got := r.times("w")[1]; got.Before(sent) {
		t.Errorf("a batch from %v is logged at %v", sent, got)
	}
}

// getAhead has a world's log jump a day ahead, by a shard that shares the wrong clock, and then sets the clock right.
func (r *rig) getAhead(world string) {
	r.t.Helper()
	r.machine.SetAhead(day)
	must(r.t, r.send(world, r.machine.True().Add(day)))
	r.machine.SetAhead(0)
}

func TestALogThatIsAheadGivesEachBatchItsOwnTimeAndIsReported(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{}, 0)
	r.getAhead("w")
	r.write("w")
	r.restart(0)
	r.write("w")
	r.write("other")

	r.wantNotAhead("other", 1)
	times := r.times("w")
	if times[1].Sub(times[0]) != time.Microsecond || times[2].Sub(times[1]) != time.Microsecond {
		t.Errorf("the times are %v", times)
	}
	if lead := r.gauge("coppice_log_ahead_seconds"); lead < day/2 {
		t.Errorf("the metric has the log ahead by %v", lead)
	}
	r.awaitLog("ahead of this machine's clock")
}

func TestAShortTimeUnderAWrongClockIsReported(t *testing.T) {
	t.Parallel()
	r := start(t, ingest.Options{}, 0)
	r.write("w")
	stopAndWant := func(words string) {
		t.Helper()
		r.Stop()
		if !r.log.says(words) {
			t.Errorf("the log lacks %q", words)
		}
		r.Resume()
	}
	for _, jump := range []time.Duration{day, -day} {
		r.restart(0)
		r.write("w")
		r.machine.SetAhead(jump)
		r.write("w")
		r.machine.SetAhead(0)
		stopAndWant("clock has jumped")
	}
	r.restart(day)
	stopAndWant("far past the time")
	r.restart(day)
	r.write("w")
	stopAndWant("ahead of the senders'")
}

func TestOneNodesWrongClockStaysOutOfTheLog(t *testing.T) {
	long.Test(t)
	t.Parallel()
	node := newCluster(t)
	wrong := start(t, node("wrong"), day)
	wrong.write("w") // The partition is empty, and only this node can take the write.
	wrong.restart(day)
	wrong.write("w")
	wrong.wantNotAhead("w", 2)

	// Each follower must give the batches behind a time that is ahead the same times, whatever its own clock says.
	wrong.getAhead("ahead")
	wrong.write("ahead")
	want := slices.Concat(wrong.times("w"), wrong.times("ahead"))
	wrong.Stop()
	other := start(t, node("other"), 2*day)
	if got := slices.Concat(other.times("w"), other.times("ahead")); !slices.Equal(got, want) {
		t.Errorf("one node has the times %v, and the other %v", want, got)
	}
}
