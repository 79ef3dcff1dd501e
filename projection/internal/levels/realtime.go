package levels

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

// StampRealTime gives a fact that is about to be logged the reading of real_time, where the log lacks it (X1).
// A world that has never needed that clock logs none.
func StampRealTime(b *batch.Batch, fact *events.Event) error {
	w := b.World
	if !w.Clocks.HasReal && b.Event.RealTime == nil {
		needed, err := needsRealTime(w, fact)
		if !needed {
			return err
		}
	}
	if kinds.Of(fact).Verb == traits.Verb_decide { // It goes by a reading that is logged already.
		return nil
	}
	reading := b.RealTime()
	isSet := !w.Clocks.HasReal || reading != w.RealTimeAt(b.ServiceTime)
	if isSet {
		fact.RealTimeOrigin = new(world.OriginOf(reading, b.ServiceTime))
	}
	if isSet || reading != w.Clocks.Real {
		fact.RealTime = new(reading)
	}
	return nil
}

func needsRealTime(w *world.World, fact *events.Event) (bool, error) {
	switch body := fact.Body.(type) {
	case *events.Event_RulesSet:
		return body.RulesSet.GetResetClock() == events.Clock_real_time, nil
	case *events.Event_AreaPlaced:
		return countsRealTime(body.AreaPlaced), nil
	case *events.Event_LevelEntered, *events.Event_LevelLeft:
		return isDesignedForRealTime(w, fact.Level)
	default:
		return false, nil
	}
}

func countsRealTime(area *events.Area) bool { return area.GetClock() == events.Clock_real_time }

// isDesignedForRealTime reports whether any designed area of a level's map counts real_time.
func isDesignedForRealTime(w *world.World, level string) (bool, error) {
	mapName, err := w.Manifest.MapOf(level)
	if err != nil {
		return false, err
	}
	hosts, err := w.Manifest.LevelsWithAreas(mapName)
	if err != nil {
		return false, err
	}
	for _, host := range hosts {
		outline, err := w.Manifest.Outline(host)
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(outline.Areas, countsRealTime) {
			return true, nil
		}
	}
	return false, nil
}
