package compat

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// layout draws a dense component on a grid, so that many distances tie, with stacks and, if skinned, ids.
func layout(random *rand.Rand, skinned bool) *events.Component {
	c := &events.Component{Name: "Pines", Mesh: "SM_Pine"}
	for i, id := range random.Perm(60) {
		instance := &events.Instance{At: []float64{4.3e8 + float64(random.IntN(16))/2, float64(random.IntN(8)) / 2, 0}}
		if i > 0 && random.IntN(5) == 0 {
			instance.At = c.Instances[i-1].At
		}
		if skinned {
			c.Kind, instance.Id = events.ComponentKind_skinned, new(int32(id))
		}
		c.Instances = append(c.Instances, instance)
	}
	return c
}

// matchings changes most instances of a design, updates it twice, and lists where each change is after each update.
func matchings(t *testing.T, c *client.Client) (text []byte) {
	for seed, tolerance := range []float64{0.01, 0.5, 0.5, 1, 1, 3, 3, 1000} {
		name, skinned := fmt.Sprint("w", seed), seed%2 == 0
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		send := func(event *events.Event) {
			_, err := c.Write(t.Context(), name, &events.Batch{Shard: "test", Events: []*events.Event{event}})
			must(t, err)
		}
		push := func() *events.Component {
			component := layout(random, skinned)
			servicetest.Push(t, c, name, &events.Design{Actors: []*events.Actor{{Name: "Foliage", Components: []*events.Component{component}}}})
			return component
		}
		send(servicetest.Event(t, `{"rules_set": {"instances": {"match_tolerance": %g}}}`, tolerance))
		stacks := map[[3]float64]int{}
		for i, instance := range push().Instances {
			at := [3]float64(instance.At)
			if i%4 != 0 {
				send(servicetest.Event(t, `{"level": "Forest", "instance_changed": {"actor": "Foliage", "component": "Pines",
					"at": [%f, %f, 0], "nth": %d, "values": {"was": %d}}}`, at[0], at[1], stacks[at], i))
			}
			stacks[at]++
		}
		for update := range 2 {
			push()
			state, err := c.State(t.Context(), name, new(events.StateRequest))
			must(t, err)
			text = fmt.Appendf(text, "tolerance %g, skinned %t, update %d:", tolerance, skinned, update)
			for _, changed := range state.Levels[0].Components[0].Changed {
				text = fmt.Appendf(text, " %g>%g,%g#%d", changed.Values["was"].GetNumberValue(), changed.At[0]-4.3e8, changed.At[1], changed.Nth)
			}
			text = append(text, '\n')
		}
	}
	return text
}

// Folding a design_set runs the matcher, at every load of a world. If it paired anything
// otherwise, stored worlds would open with other trees felled. So the file is never written again.
func TestUpdatesMatchAsTheyDidInFormat1(t *testing.T) {
	want, err := os.ReadFile("testdata/format-1/matchings.txt")
	must(t, err)
	if diff := cmp.Diff(string(matchings(t, startInMemory(t))), string(want)); diff != "" {
		t.Errorf("changes are matched (-) otherwise than in the release (+):\n%s", diff)
	}
}
