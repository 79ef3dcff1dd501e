package shard_test

import (
	"errors"
	"fmt"
	"iter"
	"testing"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

func describeUpdate(update shard.Update) string {
	switch {
	case update.State != nil:
		var levels []string
		for _, level := range update.State.Levels {
			levels = append(levels, fmt.Sprintf("%s:%d", level.Level, len(level.Components)))
		}
		return fmt.Sprint("state ", levels)
	case update.Event != nil:
		return update.Event.Type() + " " + update.Event.Level
	default:
		return fmt.Sprint("lost ", update.Lost)
	}
}

func TestAStreamFollowsTheShardFromLevelToLevel(t *testing.T) {
	w := newForest(t, 3)
	w.push("Cave", row(3))
	c := w.open(shard.Options{Shard: "a"})
	check(t, c.Start(t.Context(), nil))
	send := func(list ...*events.Event) {
		_, err := c.Write(t.Context(), list...)
		check(t, err)
	}
	next, stop := iter.Pull2(c.Stream(t.Context()))
	defer stop()
	expect := func(wanted ...string) {
		t.Helper()
		for _, want := range wanted {
			update, err, _ := next()
			check(t, err)
			if got := describeUpdate(update); got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	}

	send(enter())
	expect("state [Forest:0]")
	w.write(in("Cave", fell(0)), fell(0), clockAt(1))
	expect("instance_removed Forest", "clock_advanced ")

	send(in("Cave", enter()))
	expect("state [Cave:1]")
	w.write(in("Cave", fell(1)))
	expect("instance_removed Cave")

	w.push("Cave", row(4))
	expect("design_set ", "state [Cave:1]")
	w.write(wipe())
	expect("world_wiped ", "state [Cave:0 Forest:0]")
	send(in("Cave", fell(0)))
	expect("instance_removed Cave")

	send(leave())
	w.write(fell(1), clockAt(2))
	expect("level_left Forest", "clock_advanced ")

	takeover := in("Cave", enter())
	takeover.GetLevelEntered().Takeover = true
	w.write(takeover, in("Cave", fell(2)))
	expect("level_entered Cave", "lost [Cave]")

	check(t, w.open(shard.Options{Shard: "a"}).Start(t.Context(), nil))
	expect("shard_started ")
	_, err, _ := next()
	wantCode(t, err, events.StaleSession)
}

func TestAWatchOutlastsAnotherLevelsUpdate(t *testing.T) {
	w := newForest(t, 3)
	c := w.open(shard.Options{Shard: "a"})
	state := w.load(c, "Forest")
	w.push("Cave", row(3))
	w.write(fell(0))
	for event, err := range c.Watch(t.Context(), state) {
		check(t, err)
		if event.GetInstanceRemoved() != nil {
			break
		}
	}
	w.push("Forest", row(4))
	for _, err := range c.Watch(t.Context(), state) {
		if err != nil && !errors.Is(err, shard.ErrReload) {
			t.Fatal(err)
		}
	}
}
