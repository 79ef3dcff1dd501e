package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/test/servicetest"
)

const (
	day = 24 * time.Hour
	// retain is longer than any run, so whatever is trimmed is trimmed early.
	retain = "1d"
	// clockSlack allows for the microsecond that each batch gains on a clock that is behind, and for a slewed clock.
	clockSlack = time.Second
)

// movableClock makes an ingest whose time of day is off by what a file says. Its stopwatch stays right, as on a
// machine whose clock is set. Retention makes a pass every moment rather than every hour, so that it meets each jump.
var movableClock = []edit{
	{"base/clock/clock.go", `"sync"`, `"os"; "sync"`},
	{"base/clock/clock.go", "return now.Round(0), ", `
		text, _ := os.ReadFile(os.Getenv("CLOCK_OFFSET_FILE"))
		offset, err := time.ParseDuration(string(text))
		if err != nil && os.Getenv("CLOCK_OFFSET_FILE") != "" {
			panic(err)
		}
		return now.Round(0).Add(offset), `},
	{"server/verbs/retain.go", "max(min(age/10, time.Hour), time.Second)", "20 * time.Millisecond"},
}

var movable struct {
	sync.Mutex
	program string
}

// movableIngest returns the path of an ingest with a movableClock. All tests share one build.
func movableIngest(t testing.TB) string {
	movable.Lock()
	defer movable.Unlock()
	if movable.program == "" {
		movable.program = buildVariant(t, movableClock...)
	}
	return movable.program
}

// wallClock is the time of day of one machine, on which a program with a movableClock runs.
type wallClock struct {
	file   string
	offset time.Duration
}

func newWallClock(t testing.TB) *wallClock {
	c := &wallClock{file: filepath.Join(t.TempDir(), "offset")}
	c.set(t, 0)
	return c
}

// set puts the clock so far ahead of the true time. The rename keeps a reader from seeing half a file.
func (c *wallClock) set(t testing.TB, offset time.Duration) {
	must(t, os.WriteFile(c.file+".new", []byte(offset.String()), 0o600))
	must(t, os.Rename(c.file+".new", c.file))
	c.offset = offset
}

// start runs a program under this clock.
func (c *wallClock) start(t testing.TB, name string, args ...string) *daemon {
	t.Helper()
	begin := func(cmd *exec.Cmd) error {
		cmd.Env = append(cmd.Env, "CLOCK_OFFSET_FILE="+c.file)
		return cmd.Start()
	}
	return startWith(t, begin, name, args...)
}

// direction says on which side of the true time a jump ends.
type direction time.Duration

const (
	ahead direction = 1
	back  direction = -1
)

func (d direction) String() string {
	if d == ahead {
		return "ahead"
	}
	return "back"
}

// jump sets the clock wrong, and further that way than it was. The error is beyond the minute by which clocks may
// differ and, if it is ahead, mostly beyond the age that is retained.
func (c *wallClock) jump(t testing.TB, random *rand.Rand, way direction) {
	sizes := []time.Duration{5 * time.Minute, 2 * day, 30 * day, 400 * day, 3650 * day}
	size := sizes[random.IntN(len(sizes))]
	wrongAlready := max(0, c.offset*time.Duration(way))
	c.set(t, time.Duration(way)*(wrongAlready+size))
}

// checkUntrimmed returns an error if a world has lost any of its history.
func checkUntrimmed(t testing.TB, c *client.Client, world string) error {
	page, err := c.Read(t.Context(), world, &events.ReadRequest{Limit: 1})
	if err != nil {
		return err
	}
	if len(page.Events) == 0 || page.Events[0].Seq != 1 {
		return fmt.Errorf("%s was trimmed early: its log no longer begins at seq 1", world)
	}
	return nil
}

// checkTimes returns an error if a log's times run back, or are ahead of the true time. The shards' clock is right,
// and they saw each batch's receipt after it was logged.
func (l *ledger) checkTimes(log []*events.Event) error {
	var previous time.Time
	now := time.Now()
	for _, event := range log {
		logged := event.Time.AsTime()
		latest := now
		if d := l.deeds[event.BatchId]; d != nil && d.receipt != nil {
			latest = d.answered
		}
		if lead := logged.Sub(latest); lead > clockSlack {
			return fmt.Errorf("%s, at seq %d: the log's time is ahead by %v", l.world, event.Seq, lead)
		}
		if logged.Before(previous) {
			return fmt.Errorf("%s, at seq %d: the log's time runs back from %v to %v", l.world, event.Seq, previous, logged)
		}
		previous = logged
	}
	return nil
}

// checkRecovered returns an error unless a world takes a new batch, and logs it at the true time. All clocks must have
// been set right.
func checkRecovered(t testing.TB, c *client.Client, world string) error {
	event := servicetest.Event(t, `{"autosave_enabled": {"enabled": true}}`)
	sent := time.Now()
	receipt, err := c.Write(t.Context(), world, &events.Batch{Shard: "latecomer", Events: []*events.Event{event}})
	if err != nil {
		return fmt.Errorf("%s refuses a batch though the clocks are right again: %w", world, err)
	}
	logged := servicetest.Log(t, c, world, receipt.Seq-1)[0].Time.AsTime()
	if sent.Sub(logged) > clockSlack || time.Until(logged) > clockSlack {
		return fmt.Errorf("%s logs a batch of %v at %v, though the clocks are right again", world, sent, logged)
	}
	return nil
}
