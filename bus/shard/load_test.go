package shard_test

import (
	"errors"
	"iter"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
)

func TestAWatchHasNoGapAcrossARestart(t *testing.T) {
	const pines = 40
	w := newForest(t, pines)
	writer, watcher := w.open(shard.Options{Shard: "a"}), w.open(shard.Options{Shard: "b"})
	state := w.load(watcher, "Forest")

	var watching errgroup.Group
	var heard []*events.Event
	halfway := make(chan struct{})
	watching.Go(func() error {
		for event, err := range watcher.Watch(t.Context(), state) {
			if err != nil {
				return err
			}
			switch heard = append(heard, event); len(heard) {
			case pines / 2:
				close(halfway)
			case pines:
				return nil
			}
		}
		return errors.New("the watch ended without an error")
	})
	for n := range pines {
		if n == pines/2 {
			<-halfway
			w.stop()
		}
		check(t, writer.Send(t.Context(), fell(n), in("Elsewhere", fell(n))))
	}
	w.start()
	check(t, watching.Wait())
	for n, event := range heard {
		if event.Level != "Forest" || !slices.Equal(event.GetInstanceRemoved().GetAt(), place(n)) {
			t.Errorf("event %d is %v", n, event)
		}
	}
}

func TestAWatchSaysWhenToLoadAgain(t *testing.T) {
	s := startService(t)
	for name, replace := range map[string]func(*world){
		"a wipe":            func(w *world) { w.write(wipe()) },
		"rules":             func(w *world) { w.setRules(&events.InstanceSettings{Mode: events.Mode_whole_list}) },
		"a design":          func(w *world) { w.push("Forest", row(2)) },
		"a design and back": func(w *world) { w.push("Forest", row(2)); w.push("Forest", row(1)) },
		"a new cycle":       func(w *world) { w.write(newCycle()) },
		"dropped records":   func(w *world) { w.write(fell(0)); w.write(dropFoliage()) },
		"a rewind": func(w *world) {
			w.write(&events.Event{Body: &events.Event_WorldRewound{WorldRewound: &events.WorldRewound{ToSeq: 1, Reason: "a bad patch"}}})
		},
		"a slot": func(w *world) {
			w.write(&events.Event{Body: &events.Event_SlotSaved{SlotSaved: &events.SlotSaved{Slot: "s"}}})
			w.write(&events.Event{Body: &events.Event_SlotLoaded{SlotLoaded: &events.SlotLoaded{Slot: "s"}}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := s.newWorld(t)
			w.push("Forest", row(1))
			c := w.open(shard.Options{Shard: "a"})
			state := w.load(c, "Forest")
			replace(w)
			if event, err := first(c.Watch(t.Context(), state)); !errors.Is(err, shard.ErrReload) {
				t.Fatalf("got %v, %v; want ErrReload", event, err)
			}
			state = w.load(c, "Forest")
			w.write(fell(0))
			if event, err := first(c.Watch(t.Context(), state)); event.GetInstanceRemoved() == nil {
				t.Errorf("after loading again, got %v, %v", event, err)
			}
		})
	}
}

func TestAWatchGoesOnPastRecordsDroppedElsewhere(t *testing.T) {
	w := newForest(t, 1)
	c := w.open(shard.Options{Shard: "a"})
	state := w.load(c, "Forest")
	w.write(in("Cave", fell(0)))
	if receipt := w.write(in("Cave", dropFoliage())); len(receipt.Issues) > 0 {
		t.Fatal(receipt)
	}
	w.write(fell(0))
	if event, err := first(c.Watch(t.Context(), state)); event.GetInstanceRemoved() == nil {
		t.Errorf("got %v, %v; want the removal", event, err)
	}
}

func TestAnEntrySaysWhetherTheLevelIsBuiltAnew(t *testing.T) {
	s := startService(t)
	for by, removed := range map[events.Entry_Value]int{events.Entry_travel: 0, events.Entry_stream_in: 0, events.Entry_shown_again: 1} {
		t.Run(by.String(), func(t *testing.T) {
			w := s.newWorld(t)
			w.push("Forest", row(1))
			c := w.open(shard.Options{Shard: "a"})
			w.load(c, "Forest")
			check(t, c.Send(t.Context(), resetOnRevisit(), fell(0), leave()))
			before := w.seq()
			_, err := c.Enter(t.Context(), &events.LevelEntered{By: by}, "Forest")
			check(t, err)
			w.wantRemoved(removed)
			if !slices.ContainsFunc(w.history(before), func(e *events.Event) bool { return e.GetLevelEntered().GetBy() == by }) {
				t.Errorf("the log has no entry by %s", by)
			}
		})
	}
}

func first(watch iter.Seq2[*events.Event, error]) (*events.Event, error) {
	for event, err := range watch {
		return event, err
	}
	return nil, nil
}

func TestCloseEndsAWatch(t *testing.T) {
	w := newForest(t, 1)
	c := w.open(shard.Options{Shard: "a"})
	watch := c.Watch(t.Context(), w.load(c, "Forest"))
	var watching errgroup.Group
	watching.Go(func() error { _, err := first(watch); return err })
	check(t, c.Close(t.Context()))
	if err := watching.Wait(); !errors.Is(err, shard.ErrClosed) {
		t.Errorf("the watch ended with %v", err)
	}
}

func TestLoadGivesALevelAsItsEntryBuiltIt(t *testing.T) {
	w := newForest(t, 2)
	w.setRules(&events.InstanceSettings{RegrowAfter: 100})
	c := w.open(shard.Options{Shard: "a"})
	w.load(c, "Forest")
	for _, event := range []*events.Event{fell(0), clockAt(60), fell(1), leave(), clockAt(120)} {
		check(t, c.Send(t.Context(), event))
	}
	removed := w.load(c, "Forest").Levels[0].Components[0].Removed
	if len(removed) != 1 || !slices.Equal(removed[0].At, place(1)) {
		t.Errorf("got removals %v, want only the later one", removed)
	}
}

func TestAShardThatLoadsWhileOthersWriteEndsLikeOneThatWatchedAllAlong(t *testing.T) {
	const pines, rounds = 500, 60
	w := newForest(t, pines)
	w.setRules(&events.InstanceSettings{RegrowAfter: 7})
	early := w.join("early", row(pines), false)

	var writers errgroup.Group
	underway, joined := make(chan struct{}, 2), make(chan struct{})
	for writer, name := range []string{"a", "b"} {
		c := w.open(shard.Options{Shard: name, Settle: true})
		writers.Go(func() error {
			for n, left := 0, rounds; left > 0; n++ {
				if _, err := c.Write(t.Context(), fell((7*n+writer)%pines), plant(n%9), clockAt(float64(n))); err != nil {
					return err
				}
				if n == rounds {
					underway <- struct{}{}
				}
				select {
				case <-joined:
					left--
				default:
				}
			}
			return nil
		})
	}
	<-underway
	late := w.join("late", row(pines), true)
	close(joined)
	check(t, writers.Wait())

	if saved := w.saved(); late.position.Seq == w.seq() || len(saved.Removed) == 0 {
		t.Fatalf("the late shard has nothing to catch up with in %v", saved)
	}
	w.wantAgreement(early, late)
}

func TestAWatchFollowsARollbackWithoutLoadingAgain(t *testing.T) {
	w := newForest(t, 3)
	g := w.join("a", row(3), false)
	for _, event := range []*events.Event{fell(0), plant(7)} {
		event.Player = "griefer"
		w.write(event)
	}
	w.write(fell(1))
	g.hear(w.seq())
	wantPlaces(t, &g.engine, 2, 7)

	request := &events.RollbackRequest{Filter: &events.Filter{Only: &events.Selection{Players: []string{"griefer"}}}}
	preview := new(events.Rollback)
	check(t, w.raw.Call(t.Context(), w.name, "rollback", request, preview))
	request.Plan, request.Id, request.Operator, request.Reason = preview.Plan, client.NewID(), "support", "griefing"
	check(t, w.raw.Call(t.Context(), w.name, "rollback", request, new(events.Rollback)))
	g.hear(w.seq())
	wantPlaces(t, &g.engine, 0, 2)
}

func TestALoadsReceiptNamesTheSlotsMap(t *testing.T) {
	w := newForest(t, 1)
	c := w.open(shard.Options{Shard: "a"})
	_, err := c.Load(t.Context(), "Forest")
	check(t, err)
	_, err = c.Write(t.Context(), &events.Event{Body: &events.Event_SlotSaved{SlotSaved: &events.SlotSaved{Slot: "a"}}})
	check(t, err)
	load := &events.Event{Body: &events.Event_SlotLoaded{SlotLoaded: &events.SlotLoaded{Slot: "a"}}}
	receipt, err := c.Write(t.Context(), load)
	check(t, err)
	if receipt.Map != "Forest" {
		t.Errorf("the receipt names the map %q, want Forest", receipt.Map)
	}
}
