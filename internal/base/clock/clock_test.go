package clock_test

import (
	"testing"
	"time"

	"github.com/coppice/coppice/internal/base/clock"
)

const day = 24 * time.Hour

var lastWrite = time.Date(2030, 1, 31, 18, 0, 0, 0, time.UTC)

// machine has clocks that move only when a test says so.
type machine struct {
	*clock.Clock
	t       *testing.T
	wall    time.Time
	running time.Duration
}

// startAfter starts a clock on a machine by whose account so long has passed since the last write.
func startAfter(t *testing.T, gap time.Duration) *machine {
	m := &machine{t: t, wall: lastWrite.Add(gap)}
	m.Clock = clock.New(m.read, func(time.Time) time.Time { return lastWrite })
	m.Now()
	return m
}

func (m *machine) read() (time.Time, time.Duration) { return m.wall, m.running }

func (m *machine) pass(d time.Duration) {
	m.wall = m.wall.Add(d)
	m.running += d
}

// want checks the time, as one since the last write, and the jump that is reported.
func (m *machine) want(sinceLastWrite, jump time.Duration) {
	m.t.Helper()
	if got := m.Now().Sub(lastWrite); got != sinceLastWrite || m.Jump() != jump {
		m.t.Fatalf("the time is %v on, with a jump of %v; want %v and %v", got, m.Jump(), sinceLastWrite, jump)
	}
}

func TestSmallStepsAndStepsBackAreFollowed(t *testing.T) {
	m := startAfter(t, time.Second)
	m.want(time.Second, 0)
	m.wall = m.wall.Add(clock.Tolerance)
	m.want(time.Second+clock.Tolerance, 0)
	m.wall = lastWrite.Add(-day)
	m.want(-day, 0)
}

func TestAJumpIsResistedUntilTheClockComesBack(t *testing.T) {
	m := startAfter(t, 0)
	m.wall = m.wall.Add(day)
	m.want(0, day)
	m.pass(time.Second)
	m.want(time.Second, day)
	m.wall = m.wall.Add(-day)
	m.want(time.Second, 0)
}

func TestSendersConfirmARealStop(t *testing.T) {
	m := startAfter(t, day)
	m.want(0, 0)
	if !m.Latest().Equal(m.wall) {
		t.Error("nothing speaks against the machine's clock, yet the latest time is", m.Latest())
	}
	m.Witness(lastWrite.Add(time.Hour)) // It has waited out the stop.
	m.want(time.Hour, day-time.Hour)
	m.Witness(m.wall.Add(-time.Second))
	m.want(day, 0)
}

func TestNoSenderMovesTheTimePastTheMachines(t *testing.T) {
	m := startAfter(t, day)
	m.Witness(m.wall.Add(30 * day))
	m.want(day, 0)
}

func TestAJumpIsResistedForAsLongAsSendersSpeakAgainstIt(t *testing.T) {
	m := startAfter(t, day)
	for range 5 {
		m.Witness(lastWrite.Add(m.running))
		m.pass(clock.Patience / 2)
		m.want(m.running, day)
	}
	m.pass(clock.Patience)
	m.Witness(lastWrite) // A late batch says nothing.
	m.want(day+m.running, 0)
	m.Witness(lastWrite.Add(m.running))
	m.want(m.running, day)
}

func TestWithoutAnOriginTheFirstCredibleSenderTells(t *testing.T) {
	for sent, want := range map[time.Time]time.Duration{lastWrite: 0, time.Unix(0, 0): day} {
		m := &machine{t: t, wall: lastWrite.Add(day)}
		m.Clock = clock.New(m.read, func(time.Time) time.Time { return time.Time{} })
		m.want(day, 0)
		m.Witness(sent)
		m.want(want, day-want)
	}
}

func TestTheConfirmedTimeClosesAGapSlowlyAndNeverRunsBack(t *testing.T) {
	confirmed := clock.Confirmed{Time: lastWrite}
	for _, step := range []struct{ clock, running, want time.Duration }{
		{30 * day, 0, 0},
		{30*day + time.Hour, time.Hour, 4 * time.Hour},
		{40 * day, 10 * day, 40 * day},
		{-day, 10 * day, -day},
		{40 * day, 10 * day, 40 * day},
	} {
		got := confirmed.Advance(lastWrite.Add(step.clock), step.running).Sub(lastWrite)
		if got != step.want {
			t.Fatalf("%+v: got %v", step, got)
		}
	}
}
