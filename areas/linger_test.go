package areas_test

import (
	"fmt"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/worldtest"
	"github.com/coppice/coppice/internal/wire/kinds"
)

func in(level string, event *events.Event) *events.Event {
	event.Level = level
	return event
}

func ball(name string, resets events.Resets_Value, priority int32, radius float64) *events.Area {
	shape := &events.Shape{Kind: &events.Shape_Sphere{Sphere: &events.Sphere{Center: []float64{0, 0, 0}, Radius: radius}}}
	return &events.Area{Name: name, Resets: resets, Priority: priority, Shapes: []*events.Shape{shape}}
}

func TestAnAreaLingersInJustTheCellsThatItReaches(t *testing.T) {
	// The names of 1,000 cells are too many for one entry, which then stands for the whole map.
	for reach, want := range map[float64]int{35: 3, 1e6: 1000} {
		levels := map[string]*events.Design{"Home": {Map: "Isle"}, "Cave": {}}
		for i := range 1000 {
			levels[fmt.Sprintf("Isle_Cell_%d", i+1)] = &events.Design{Map: "Isle"}
		}
		w := worldtest.OfLevels(t, levels)
		wall := func(x int) *events.Event {
			return kinds.ActorSpawned.New(&events.ActorSpawned{Actor: "Wall", Class: "BP_Wall", At: []float64{float64(x), 0, 0}})
		}
		w.Send(in("Cave", wall(10)))
		for i := range 1000 {
			w.Send(in(fmt.Sprintf("Isle_Cell_%d", i+1), wall(10*(i+1))))
		}
		w.Send(
			in("Home", kinds.LevelEntered.New(new(events.LevelEntered))),
			in("Home", kinds.AreaPlaced.New(ball("Base", events.Resets_never, 0, reach))),
			in("Home", kinds.AreaPlaced.New(ball("Tide", events.Resets_on_revisit, 1, 1))),
			in("Home", kinds.LevelLeft.New(new(events.LevelLeft))),
			in("Home", kinds.LevelEntered.New(new(events.LevelEntered))),
		)
		for _, fact := range w.Settle() {
			if size := fact.SizeVT(); size > 8<<10 {
				t.Errorf("a %s has %d bytes", fact.Type(), size)
			}
		}

		got := 0
		for _, level := range w.Levels.All() {
			got += level.Lingering.Len()
		}
		if got != want {
			t.Errorf("an area of radius %g lingers in %d levels, want %d", reach, got, want)
		}
	}
}
