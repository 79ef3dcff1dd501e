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
		if given.GetActor() == "" && b.toolResetBy(given.GetShapes(), "", record.Placed != nil) != nil {
			b.resetTool(decision.TriggerTool, string(name), record.Seq)
		}
	}
	for name, record := range level.Areas.All() {
		given := cmp.Or(record.Placed, designed.Area(string(name)))
		if b.resetsLooseArea(world.LiveArea{Level: b.level, Described: given, Area: *record}) {
			b.resetTool(decision.AreaTool, string(name), record.Seq)
		}
	}
	return nil
}

func (b *build) resetsLooseArea(a world.LiveArea) bool {
	onlyMarked := a.Placed == nil && a.Enabled == nil && !a.Removed
	if a.Described == nil || a.Described.Actor != "" || onlyMarked {
		return false
	}
	by := b.toolResetBy(a.Described.Shapes, a.Described.Name, a.Placed != nil)
	// A never area keeps itself even if its filter, or a gap between its shapes, gives it no say at its middle.
	keepsItself := a.Described.Resets == events.Resets_never && a.IsOn() && !a.Removed
	return by != nil && (!keepsItself || by.Described.Priority > a.Described.Priority)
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

// resetTool takes the seq of the tool's record, which is 0 if it has none.
func (b *build) resetTool(kind decision.Tool, name string, seq uint64) {
	if seq != 0 && seq < b.Seq {
		b.draft.ResetTool(b.level, kind, name, seq)
	}
}
