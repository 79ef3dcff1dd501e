package cli

import (
	"maps"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
)

// warnOfRounding names the first designed value that has probably lost digits (I12). `coppice check` lists them all.
func (a *app) warnOfRounding(designs map[string]*events.Design) {
	for _, level := range slices.Sorted(maps.Keys(designs)) {
		for _, actor := range designs[level].GetActors() {
			name, rounded := world.Values(actor.Values).FirstRounded()
			if rounded {
				a.warnf("%s: in %s, the value %q of %s is 2^53 or more, and loses its last digits; "+
					"write such an id as text", events.NumberRounded, word(level), name, word(actor.Name))
				return
			}
		}
	}
}
