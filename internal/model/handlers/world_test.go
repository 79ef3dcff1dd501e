package handlers_test

import (
	"fmt"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/worldtest"
	"github.com/coppice/coppice/projection"
)

const level = "Hall"

func newWorld(t testing.TB, d *events.Design) *worldtest.World {
	if err := d.Check(); err != nil {
		t.Fatal(err)
	}
	w := worldtest.New(t, level, d)
	w.Send(&events.Event{Body: &events.Event_RulesSet{RulesSet: &events.Rules{
		Handlers:             &events.Handlers{Materials: new(events.MaterialsHandler), Montages: new(events.MontagesHandler), Audio: new(events.AudioHandler)},
		ParameterCollections: []string{"Weather"},
	}}})
	return w
}

func withProp(t testing.TB, targets *events.Targets) *worldtest.World {
	return newWorld(t, &events.Design{Actors: []*events.Actor{{Name: "Prop", Targets: targets}}})
}

// many returns n items, named by their positions.
func many[T any](n int, item func(name string) T) []T {
	items := make([]T, n)
	for i := range items {
		items[i] = item(fmt.Sprint(i))
	}
	return items
}

func scalars(n int, value float32) []*events.Parameter {
	return many(n, func(name string) *events.Parameter { return &events.Parameter{Name: name, Scalar: &value} })
}

// pages returns the level's state, in pages of about budget bytes.
func pages(t testing.TB, w *worldtest.World, budget int) (all []*events.State) {
	for from := new(projection.Position); from != nil; {
		page, next, err := projection.View(w.Freeze(), w, []string{level}, *from, budget)
		if err != nil {
			t.Fatal(err)
		}
		all, from = append(all, page), next
	}
	return all
}

func loaded(t testing.TB, w *worldtest.World) *events.LevelState {
	return pages(t, w, 1<<30)[0].Levels[0]
}

// playingRadios returns a level in play in which n radios, of 10,000, play a loop of 30 s.
func playingRadios(t testing.TB, n int) *worldtest.World {
	speaker := &events.Targets{Audio: []*events.SoundTarget{{Name: "Speaker", Asset: &events.Clip{Name: "S_Loop", Length: 30, Looping: true}}}}
	w := newWorld(t, &events.Design{Actors: many(10_000, func(name string) *events.Actor { return &events.Actor{Name: name, Targets: speaker} })})
	w.Send(&events.Event{Level: level, Body: &events.Event_LevelEntered{LevelEntered: new(events.LevelEntered)}})
	w.Settle()
	if n == 0 { // A batch holds at least one event.
		return w
	}
	if receipt := w.Send(many(n, play)...); len(receipt.Issues) > 0 {
		t.Fatal(receipt.Issues)
	}
	return w
}

func play(actor string) *events.Event {
	return &events.Event{Level: level, Body: &events.Event_SoundChanged{
		SoundChanged: &events.SoundState{Actor: actor, Component: "Speaker", Playback: events.Playback_playing},
	}}
}

func tick(w *worldtest.World) {
	w.Send(&events.Event{Body: &events.Event_ClockAdvanced{ClockAdvanced: &events.ClockAdvanced{PlayTime: new(w.Clocks.Play + 1)}}})
	w.Settle()
}

func save(w *worldtest.World) {
	w.Send(&events.Event{Body: &events.Event_SlotSaved{SlotSaved: &events.SlotSaved{Slot: "a"}}})
}
