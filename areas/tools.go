package areas

import (
	"cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// toolSubject places a trigger, or the level's area of that name, at the middle of its shapes.
func (b *build) toolSubject(shapes []*events.Shape, area string) Subject {
	return Subject{At: design.RegionOf(shapes).Bounds().Middle(), Level: b.level, area: area}
}

// resetLooseTools resets the areas and triggers that no actor carries, where the area at their middle resets (A4).
func (b *build) resetLooseTools() error {
	designed, err := b.w.Manifest.Level(b.level)
	if err != nil {
		return err
	}
	level := b.w.Level(b.level)
	for name, record := range level.Triggers.All() {
		given := cmp.Or(record.Placed, designed.Trigger(string(name)))
		if given.GetActor() != "" {
			continue
		}
		if by := b.toolResetBy(given.GetShapes(), "", record.Placed != nil); by != nil {
			b.resetTrigger(string(name), by)
		}
	}
	for name, record := range level.Areas.All() {
		given := cmp.Or(record.Placed, designed.Area(string(name)))
		if by := b.looseAreaResetBy(world.LiveArea{Level: b.level, Described: given, Area: *record}); by != nil {
			b.resetArea(string(name), by)
		}
	}
	return nil
}

func (b *build) looseAreaResetBy(a world.LiveArea) *area {
	onlyMarked := a.Placed == nil && a.Enabled == nil && !a.Removed
	if a.Described == nil || a.Described.Actor != "" || onlyMarked {
		return nil
	}
	// A never area keeps itself even if its filter, or a gap between its shapes, gives it no say at its middle.
	keepsItself := a.Described.Resets == events.Resets_never && a.IsOn() && !a.Removed
	if keepsItself && b.topPriority <= a.Described.Priority { // A level may have thousands of such claims.
		return nil
	}
	by := b.toolResetBy(a.Described.Shapes, a.Described.Name, a.Placed != nil)
	if by != nil && keepsItself && by.Described.Priority <= a.Described.Priority {
		return nil
	}
	return by
}

// toolResetBy returns the area that resets a tool, or nil. One placed in play counts as spawned.
func (b *build) toolResetBy(shapes []*events.Shape, area string, placed bool) *area {
	if len(shapes) == 0 {
		return nil
	}
	by := b.resetBy(b.toolSubject(shapes, area))
	if placed && !b.tiedRemoveSpawned() {
		return nil
	}
	return by
}

// isOlder takes the seq of a tool's record, which is 0 if it has none.
func (b *build) isOlder(seq uint64) bool { return seq != 0 && seq < b.Seq }

func (b *build) resetTrigger(name string, by *area) {
	if seq := b.w.Level(b.level).Trigger(name).Seq; b.isOlder(seq) {
		b.acted[by] = true
		b.draft.ResetTool(b.level, decision.TriggerTool, name, seq)
	}
}

// resetArea notes an area for [build.resetAreas].
func (b *build) resetArea(name string, by *area) {
	if b.isOlder(b.w.Level(b.level).Area(name).Seq) {
		b.acted[by] = true
		b.endedAreas = append(b.endedAreas, name)
	}
}
