package shard_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client/broker"
	"github.com/coppice/coppice/internal/server/compactor"
)

func takeOver() *events.Event {
	return &events.Event{Level: "Forest", Body: &events.Event_LevelEntered{LevelEntered: &events.LevelEntered{Takeover: true}}}
}

func wantPutOut(t *testing.T, err error, level string) {
	t.Helper()
	if out, ok := errors.AsType[*shard.PutOutError](err); !ok || out.Level != level {
		t.Fatalf("got error %v, want to be put out of %q", err, level)
	}
}

// watchToRemoval returns nil if a watch lasts until it yields a removal.
func watchToRemoval(t *testing.T, c *shard.Client, from *events.State) error {
	for event, err := range c.Watch(t.Context(), from) {
		if err != nil || event.GetInstanceRemoved() != nil {
			return err
		}
	}
	return errors.New("the watch ended without an error")
}

func TestANewRunFencesTheOldOne(t *testing.T) {
	w := newForest(t, 3)
	old, fresh := w.open(shard.Options{Shard: "a"}), w.open(shard.Options{Shard: "a"})
	check(t, old.Start(t.Context(), nil))
	state := w.load(old, "Forest")
	check(t, fresh.Start(t.Context(), nil))
	w.load(fresh, "Forest")
	check(t, fresh.Send(t.Context(), fell(0)))
	check(t, fresh.Flush(t.Context()))

	wantPutOut(t, watchToRemoval(t, old, state), "")
	_, err := old.Write(t.Context(), fell(1))
	wantCode(t, err, events.StaleSession)
	_, err = old.Load(t.Context(), "Forest")
	wantCode(t, err, events.StaleSession)
	wantCode(t, old.Start(t.Context(), nil), events.StaleSession)
	w.wantRemoved(1)
}

func TestATakeoverIsHeardInEveryWayUntilTheShardEntersAgain(t *testing.T) {
	w := newForest(t, 4)
	old, usurper := w.open(shard.Options{Shard: "a"}), w.open(shard.Options{Shard: "b"})
	state := w.load(old, "Cave", "Forest")
	taken, err := usurper.Enter(t.Context(), &events.LevelEntered{Takeover: true}, "Forest")
	check(t, err)
	w.write(fell(0))

	wantPutOut(t, watchToRemoval(t, old, state), "Forest")
	check(t, watchToRemoval(t, usurper, taken))
	receipt, err := old.Write(t.Context(), fell(1))
	if err != nil || len(receipt.Issues) != 1 || receipt.Issues[0].Code != events.NotAuthority {
		t.Errorf("Write = %v, %v; want NotAuthority", receipt, err)
	}
	check(t, old.Flush(t.Context())) // Write's caller has been told already.
	check(t, old.Send(t.Context(), in("Cave", fell(2)), fell(2)))
	wantPutOut(t, old.Flush(t.Context()), "Forest")
	w.wantRemoved(1)

	state = w.load(old, "Forest")
	check(t, old.Send(t.Context(), fell(3)))
	check(t, watchToRemoval(t, old, state))
	w.wantRemoved(2)
}

func TestAWatchEndsOnlyForAShardThatIsPutOut(t *testing.T) {
	evict := func(name string) *events.Event {
		return &events.Event{Body: &events.Event_ShardEvicted{ShardEvicted: &events.ShardEvicted{Shard: name}}}
	}
	s := startService(t)
	for name, c := range map[string]struct {
		leaves bool
		then   []*events.Event
		want   *shard.PutOutError
	}{
		"an eviction":              {then: []*events.Event{evict("a")}, want: &shard.PutOutError{}},
		"a takeover and a wipe":    {then: []*events.Event{takeOver(), wipe()}, want: &shard.PutOutError{Level: "Forest"}},
		"another's eviction":       {then: []*events.Event{evict("b")}},
		"a plain entry":            {then: []*events.Event{enter()}},
		"a takeover after leaving": {leaves: true, then: []*events.Event{takeOver()}},
	} {
		t.Run(name, func(t *testing.T) {
			w := s.newWorld(t)
			w.push("Forest", row(1))
			w.load(w.open(shard.Options{Shard: "b"}), "Forest")
			watcher := w.open(shard.Options{Shard: "a"})
			state := w.load(watcher, "Forest")
			if c.leaves {
				check(t, watcher.Send(t.Context(), leave()))
				check(t, watcher.Flush(t.Context()))
			}
			for _, event := range append(c.then, fell(0)) {
				w.write(event)
			}
			if err := watchToRemoval(t, watcher, state); c.want == nil {
				check(t, err)
			} else {
				wantPutOut(t, err, c.want.Level)
			}
		})
	}
}

func TestALoadHearsOfATakeoverDuringItsBuild(t *testing.T) {
	s := startService(t)
	s.stop()
	s.options.ExternalCompactor = true
	s.start()
	w := s.newWorld(t)
	w.push("Forest", row(1))
	c, before := w.open(shard.Options{Shard: "a"}), w.seq()

	var loading, deciding errgroup.Group
	loading.Go(func() error { _, err := c.Load(t.Context(), "Forest"); return err })
	_, err := w.raw.Read(t.Context(), w.name, &events.ReadRequest{After: before, Wait: 60})
	check(t, err)
	_, err = w.open(shard.Options{Shard: "b"}).Write(t.Context(), takeOver())
	check(t, err)

	ctx, stop := context.WithCancel(t.Context())
	deciding.Go(func() error { return compactor.RunExternal(ctx, s.url, broker.Login{}, slog.New(slog.DiscardHandler)) })
	err = loading.Wait()
	stop()
	check(t, deciding.Wait())
	wantPutOut(t, err, "Forest")
}
