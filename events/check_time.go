package events

import (
	"cmp"
	"maps"
	"slices"
)

// checkRealTime keeps a shard's clock out of the service's own, unless the shard says that it means to set that (X3).
func (x *Event) checkRealTime() *fault {
	switch {
	case x.RealTime == nil:
		return nil
	case !x.AllowClockJump:
		return faultf("real_time", "is read by the service; leave it out, or set the clock with allow_clock_jump")
	default:
		return checkRange("real_time", *x.RealTime, 0, maxRealTime)
	}
}

func (x *InstanceSettings) checkRestoring() *fault {
	for _, mesh := range slices.Sorted(maps.Keys(x.RestoreAfterPerMesh)) {
		outOfRange := checkRange(mesh, x.RestoreAfterPerMesh[mesh], 0, maxRegrowAfter).known(BadRegrowTime)
		if f := cmp.Or(checkMesh(mesh), outOfRange); f != nil {
			return f.in("restore_after_per_mesh")
		}
	}
	return checkRange("restore_after", x.RestoreAfter, 0, maxRegrowAfter).known(BadRegrowTime)
}

func checkLifetime(seconds float64) *fault {
	return checkRange("expires_after", seconds, 0, maxExpiresAfter).known(BadDuration)
}

func (x *ActorRenewed) check() *fault { return checkLifetime(x.GetExpiresAfter()) }

func (x *AreaRenewed) check() *fault { return checkLifetime(x.GetExpiresAfter()) }

// checkLasting is for a design's areas, which are never made, and so have no time to count from.
func (x *Area) checkLasting() *fault {
	if x.ExpiresAfter != 0 || x.ExpiresAt != nil {
		return faultf("expires_after", "is only for what is placed in play; leave it out, or send area_placed")
	}
	return nil
}
