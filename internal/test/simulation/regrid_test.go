package simulation

import (
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection"
)

// covers reports whether a level has the pines at some x.
func (b build) covers(level string, x float64) bool {
	isCell := level == b.westCell || level == eastCell
	return b.border == 0 || !isCell || (x < b.border) == (level == b.westCell)
}

// bounds returns the field of a level's design, if it has one.
func (b build) bounds(level string) string {
	if b.border == 0 {
		return ""
	}
	low, high := 0.0, b.border
	if level == eastCell {
		low, high = b.border, 1000
	}
	return f(`, "bounds": {"min": [%g, -9, -9], "max": [%g, 9, 9]}`, low, high)
}

// regrid moves the border between the cells. It may also raise the ground, and give a cell or the chest another
// name or cell without declaring that.
func (r *run) regrid(t *rapid.T) {
	s := r.speaker(t)
	r.build.border = pick[float64](s, 250, 150, 350, 0)
	if s.oneIn(2) {
		toggle(events.Renamed_level, &r.build.westCell, "West", "Sunset")
	}
	if s.oneIn(3) {
		r.build.chestInEast = !r.build.chestInEast
	}
	if s.oneIn(4) {
		r.build.raised = 5 - r.build.raised
	}
	before := r.plain.now()
	r.bind(t, &events.Rename{Of: events.Renamed_grid, From: isle})
	if r.plain.w.Seq == before.Seq {
		return
	}
	after := r.plain.states[before.Seq+1]
	r.checkCovered(t, after)
	// The moment before, as a slot, must end where the world did.
	caughtUp, err := projection.UnderToday(after, r.plain, before.Seq)
	must(t, err)
	if diff := cmp.Diff(shownAsPlayed(t, r.plain, caughtUp).String(), shownAsPlayed(t, r.plain, after).String()); diff != "" {
		t.Fatalf("a slot from before the regrid (-) differs from the world (+):\n%s", diff)
	}
}

// checkCovered holds that a spawned actor without a parent is in the cell that covers it (U12).
func (r *run) checkCovered(t *rapid.T, w *world.World) {
	if r.build.border == 0 {
		return
	}
	for _, level := range []string{r.build.westCell, eastCell} {
		for name, record := range w.Level(level).Actors.All() {
			before := r.plain.states[w.Seq-1]
			isRoot := record.State.Spawned && !hadParent(before, record.Seq)
			if isRoot && !r.build.covers(level, record.State.At[0]) {
				t.Fatalf("%s is at %v, and in %s", name, record.State.At, level)
			}
		}
	}
}

func hadParent(w *world.World, seq uint64) bool {
	for _, level := range w.Levels.All() {
		for _, record := range level.Actors.All() {
			if record.Seq == seq && record.State.GetParent() != "" {
				return true
			}
		}
	}
	return false
}

// checkNothingLost holds that an update keeps all that play has made, whatever meets under one name (U9).
func checkNothingLost(t *rapid.T, p *plain, fact *events.Event) {
	if fact.GetDesignSet() == nil {
		return
	}
	if diff := cmp.Diff(madeIn(p.states[fact.Seq-1]), madeIn(p.states[fact.Seq])); diff != "" {
		t.Fatalf("the update at seq %d changes what play has made:\n%s", fact.Seq, diff)
	}
}

func madeIn(w *world.World) []string {
	var made []string
	for _, level := range w.Levels.All() {
		for _, record := range level.Actors.All() {
			if record.State.Spawned {
				made = append(made, f("actor of seq %d at %v", record.Seq, record.State.At))
			}
		}
		for _, area := range level.Areas.All() {
			if area.Placed != nil && !strings.HasPrefix(area.Placed.Name, "Deck") { // The boat's is designed, and only travels as placed.
				made = append(made, f("area of seq %d", area.Seq))
			}
		}
		for _, trigger := range level.Triggers.All() {
			if trigger.Placed != nil && !strings.HasPrefix(trigger.Placed.Name, "Helm") {
				made = append(made, f("trigger of seq %d", trigger.Seq))
			}
		}
		for _, table := range level.Tables.All() {
			for key, record := range table.Records(world.Added).All() {
				made = append(made, f("instance of seq %d at %v", record.Seq, key.At))
			}
		}
	}
	slices.Sort(made)
	return made
}
