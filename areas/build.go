package areas

import (
	"errors"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// build is one build of one level being decided.
type build struct {
	world.Build
	atlas   *Atlas
	w       *world.World
	designs *design.Library
	level   string
	mapName string
	cover   Cover
	draft   *decision.Draft

	// due lists the areas that reset where they decide, and isDue holds the same.
	due   []*area
	isDue map[*area]bool
	// topPriority is at least that of each of them.
	topPriority int32
	// acted holds those of them that have reset something.
	acted map[*area]bool
	// tied holds the areas that decide for the subject last asked about.
	tied []*area
	// done holds the actors that have been reset.
	done  map[string]bool
	hands world.Hands
	// kept holds the answers so far of keepsByPlace.
	kept map[string]bool
	// undone holds the tables of components added in play that the build has taken a record from.
	undone map[world.TableID]bool
	// endedAreas lists the level's areas whose records go.
	endedAreas []string
	// ended lists the components added in play that end, if the build leaves them empty.
	ended []*events.ComponentRemoved
}

// Build decides the oldest build that a level of a frozen world owes. It costs
// by the number of areas in the map, plus the changes inside those that reset.
func (a *Atlas) Build(w *world.World, designs *design.Library, level string, draft *decision.Draft) (err error) {
	b := build{
		Build: w.Level(level).Builds[0], atlas: a, w: w, designs: designs, level: level, draft: draft,
		isDue: map[*area]bool{}, acted: map[*area]bool{}, undone: map[world.TableID]bool{},
		done: map[string]bool{}, hands: w.HandsIn(level), kept: map[string]bool{},
	}
	if b.mapName, err = w.Manifest.MapOf(level); err != nil {
		return err
	}
	if b.restarts() {
		if b.cover, err = a.overMapOf(w, level); err != nil {
			return err
		}
		return b.restart()
	}
	if b.cover, err = a.Over(w, level); err != nil {
		return err
	}
	for _, candidate := range b.cover.all() {
		if b.resets(candidate) {
			b.due = append(b.due, candidate)
			b.isDue[candidate] = true
			b.topPriority = max(b.topPriority, candidate.Described.Priority)
		}
	}
	if len(b.due) > 0 {
		err := errors.Join(b.resetInstances(), b.resetActors(), b.resetLooseTools(), b.endComponents(), b.resetAreas())
		if err != nil {
			return err
		}
	}
	draft.CloseBuild(level, b.Seq, b.announcements(), b.ended)
	return nil
}

// announcements lists the areas that were due (A14). Most of a map's other parts lie
// far away, so theirs are listed only if they have reset something here.
func (b *build) announcements() []*events.AreaReset {
	var announced []*events.AreaReset
	for _, a := range b.due {
		if a.Level == b.level || a.Level == b.mapName || b.acted[a] {
			announced = append(announced, b.announcement(a))
		}
	}
	return announced
}

// resets reports whether an area would reset in this build (A2, A7, A8).
func (b *build) resets(a *area) bool {
	switch {
	case a.Described.Resets == events.Resets_never || b.Kind == world.Resumed || a.Since > b.Seq:
		return false
	case b.marked(a):
		return true
	case b.Kind != world.Return || a.Since > b.Judged.Seq:
		return false
	case a.Described.Resets == events.Resets_after_game_time:
		clock := b.w.Rules.ClockOf(a.Described)
		left, timed := b.Left.Read(clock)
		now, _ := b.Judged.Clocks.Read(clock)
		return timed && now-left >= a.Described.ResetAfter
	default:
		return a.Described.Resets == events.Resets_on_revisit
	}
}

// marked is true, for another level's area, once for each time that it was asked to reset.
func (b *build) marked(a *area) bool {
	if a.Level != b.level {
		return b.Previous < a.Asked && a.Asked <= b.Seq
	}
	return a.Mark != 0 && a.Mark < b.Seq
}

func (b *build) announcement(a *area) *events.AreaReset {
	reset := &events.AreaReset{Name: a.Described.Name}
	if a.Level != b.level {
		reset.Level = a.Level
	} else if b.marked(a) {
		reset.Mark = a.Mark
	}
	return reset
}

// resetBy returns the area that resets a subject, or nil. Areas that tie reset only if all of them would (A6).
func (b *build) resetBy(s Subject) *area {
	b.tied = b.cover.deciding(b.tied, s)
	if len(b.tied) == 0 || slices.ContainsFunc(b.tied, func(a *area) bool { return !b.isDue[a] }) {
		return nil
	}
	return b.tied[0]
}

// why credits an area with a change that is about to be drafted.
func (b *build) why(a *area) decision.Why {
	b.acted[a] = true
	return decision.Why{Level: b.level, Cause: events.Cause_reset, Area: a.Described.Name}
}
