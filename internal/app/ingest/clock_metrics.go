package ingest

import (
	"time"

	"github.com/coppice/coppice/internal/server/telemetry"
	"github.com/coppice/coppice/internal/server/verbs"
)

func clockJumpGauge(list func() []*verbs.Keeper) telemetry.Gauge {
	return telemetry.Gauge{
		Name:        "coppice.clock.jump",
		Unit:        "s",
		Description: "How far the machine's clock is ahead of the time that writes get",
		Read:        longest(list, func(k *verbs.Keeper) time.Duration { return k.Clock().Jump() }),
	}
}

func logAheadGauge(list func() []*verbs.Keeper) telemetry.Gauge {
	return telemetry.Gauge{
		Name:        "coppice.log.ahead",
		Unit:        "s",
		Description: "How far the latest time in any world's log is ahead of the machine's clock",
		Read: longest(list, func(k *verbs.Keeper) time.Duration {
			_, lead := k.LogAhead()
			return lead
		}),
	}
}

// longest reads, in seconds, the longest duration that any keeper has.
func longest(list func() []*verbs.Keeper, of func(*verbs.Keeper) time.Duration) func() (float64, bool) {
	return func() (float64, bool) {
		var most time.Duration
		for _, keeper := range list() {
			most = max(most, of(keeper))
		}
		return most.Seconds(), true
	}
}
