package ingest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/kinds"
)

const clockedWorld = "clocked"

// clocked is a world on real_time, whose shard shares the service's machine and so its clock.
type clocked struct {
	*servicetest.Service
	t       *testing.T
	machine *servicetest.Machine
}

// onEveryHost runs a test with the compactor hosted, with it external, and in a cluster.
func onEveryHost(t *testing.T, test func(*testing.T, *clocked)) {
	long.Test(t)
	for name, options := range map[string]ingest.Options{
		"hosted":   {},
		"external": {ExternalCompactor: true},
		"cluster":  {Cluster: cluster.Options{On: true, Node: "a", Partitions: 2, Replicas: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			c := &clocked{t: t, machine: new(servicetest.Machine)}
			options.Clock = c.machine.Read
			options.HTTP = "127.0.0.1:0"
			options.Tuning.Idle = 100 * time.Millisecond
			c.Service = servicetest.Start(t, options)
			if options.ExternalCompactor {
				c.StartCompactor()
			}
			c.send(kinds.RulesSet.New(&events.Rules{ResetClock: events.Clock_real_time}))
			test(t, c)
		})
	}
}

func (c *clocked) send(event *events.Event) uint64 {
	c.t.Helper()
	wall, _ := c.machine.Read()
	id := ulid.MustNewDefault(wall).String()
	batch := &events.Batch{Id: id, Shard: "eu-1", Events: []*events.Event{event}}
	receipt, err := c.Client.Write(c.t.Context(), clockedWorld, batch)
	if err != nil {
		c.t.Fatal(err)
	}
	return receipt.Seq
}

func (c *clocked) spawn(name string, lifetime time.Duration) uint64 {
	c.t.Helper()
	event := kinds.ActorSpawned.New(&events.ActorSpawned{
		Actor: name, Class: "BP_Hut", At: []float64{0, 0, 0}, ExpiresAfter: lifetime.Seconds(),
	})
	event.Level = "Forest"
	return c.send(event)
}

// pass lets time go by, and returns what the log then has after a seq.
func (c *clocked) pass(d time.Duration, after uint64) []*events.Event {
	c.t.Helper()
	c.machine.Pass(d)
	servicetest.AwaitDecided(c.t, c.Client, clockedWorld)
	return servicetest.Log(c.t, c.Client, clockedWorld, after)
}

func (c *clocked) wantNothingAfter(d time.Duration, seq uint64) {
	c.t.Helper()
	if news := c.pass(d, seq); len(news) > 0 {
		c.t.Fatalf("with nothing due, the log got %v", news)
	}
}

func (c *clocked) wantExpiryAfter(d time.Duration, seq uint64) {
	c.t.Helper()
	news := c.pass(d, seq)
	if len(news) != 2 || news[0].RealTime == nil || news[1].GetActorsReset().GetCause() != events.Cause_expiry {
		c.t.Fatalf("the log got %v, and not one reading and one expiry", news)
	}
}

func TestAnAlarmRingsAfterARestartWithoutAnyRequest(t *testing.T) {
	onEveryHost(t, func(t *testing.T, c *clocked) {
		seq := c.spawn("Hut", time.Hour)
		c.wantNothingAfter(30*time.Minute, seq)
		c.Stop()
		c.Resume()
		c.wantNothingAfter(0, seq)

		c.machine.Pass(31 * time.Minute)
		// A read neither loads the world nor rings an alarm.
		servicetest.Eventually(t, "the hut has expired", func() bool {
			return len(servicetest.Log(t, c.Client, clockedWorld, seq)) == 2
		})
		c.wantExpiryAfter(24*time.Hour, seq)
	})
}

func TestAJumpOfTheMachinesClockExpiresNothing(t *testing.T) {
	onEveryHost(t, func(_ *testing.T, c *clocked) {
		c.spawn("Hut", 24*time.Hour)
		c.machine.SetAhead(30 * 24 * time.Hour)
		seq := c.spawn("Rock", 0)
		c.wantNothingAfter(time.Hour, seq)
		c.Stop()
		c.Resume()
		c.wantNothingAfter(time.Hour, seq)

		c.machine.SetAhead(0)
		c.wantNothingAfter(21*time.Hour, seq)
		c.wantExpiryAfter(2*time.Hour, seq)
	})
}

func TestAStopIsMadeUpForWithoutShorteningNewLifetimes(t *testing.T) {
	onEveryHost(t, func(_ *testing.T, c *clocked) {
		c.spawn("Old", time.Hour)
		c.Stop()
		c.machine.Pass(6 * time.Hour)
		c.Resume()
		seq := c.spawn("New", 3*time.Hour)
		c.wantNothingAfter(10*time.Minute, seq)
		c.wantExpiryAfter(10*time.Minute, seq)
		c.wantNothingAfter(155*time.Minute, seq+2)
		c.wantExpiryAfter(10*time.Minute, seq+2)
	})
}

func TestAWorldThatWaitsForItsAlarmStaysOutOfMemory(t *testing.T) {
	onEveryHost(t, func(t *testing.T, c *clocked) {
		isOut := func() bool { return strings.Contains(scrape(t, c.Service), "\ncoppice_worlds_resident 0\n") }
		seq := c.spawn("Hut", time.Hour)
		c.wantNothingAfter(time.Minute, seq)
		servicetest.Eventually(t, "the world has left memory", isOut)

		c.Stop()
		c.Options.Tuning.Idle = time.Hour // From here on, any load would show.
		c.Resume()
		c.wantNothingAfter(30*time.Minute, seq)
		if !isOut() {
			t.Error("the world was loaded with nothing due")
		}
		c.wantExpiryAfter(30*time.Minute, seq)
		if isOut() {
			t.Error("the gauge misses a world that has just been written to")
		}
	})
}

func TestTheLastMinuteOfAStopShortensNoLifetime(t *testing.T) {
	onEveryHost(t, func(_ *testing.T, c *clocked) {
		c.spawn("Old", time.Hour)
		c.Stop()
		c.machine.Pass(3 * time.Minute)
		c.Resume()
		seq := c.spawn("New", 59*time.Second)
		c.wantNothingAfter(45*time.Second, seq)
		c.wantExpiryAfter(20*time.Second, seq)
	})
}
