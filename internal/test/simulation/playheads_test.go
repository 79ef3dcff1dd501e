package simulation

import (
	"pgregory.net/rapid"

	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
)

// checkPlayheads holds that they stand still if, and only if, their level is away (E9).
func checkPlayheads(t *rapid.T, w *world.World) {
	for name, level := range w.Levels.All() {
		away := w.IsAway(string(name))
		stopped := level.Clock.Stopped != nil
		for actor, record := range level.Actors.All() {
			if handlers.HasPlayheads(record.State.Engine) && stopped != away {
				t.Fatalf("%s is away: %t, but the playheads of its %s stand still: %t", name, away, actor, stopped)
			}
		}
	}
}
