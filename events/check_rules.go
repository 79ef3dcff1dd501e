package events

import (
	"cmp"
	"maps"
	"slices"
)

// Check returns an *Error that names the first setting out of range.
func (x *Rules) Check() error {
	return cmp.Or(checkShape(x), x.check()).err()
}

func (x *Rules) check() *fault {
	if x == nil {
		return nil
	}
	if x.MaxInstances != nil {
		if f := checkRange("max_instances", float64(*x.MaxInstances), 1, maxMaxInstances); f != nil {
			return f
		}
	}
	if x.GameClockSpeed != nil {
		if f := checkRange("game_clock_speed", *x.GameClockSpeed, minGameClockSpeed, maxGameClockSpeed); f != nil {
			return f
		}
	}
	return cmp.Or(
		checkSeconds("max_clock_step", &x.MaxClockStep),
		checkSeconds("max_game_clock_step", &x.MaxGameClockStep),
		x.Autosave.check().in("autosave"),
		x.Instances.check().in("instances"),
		each("save_rules", x.SaveRules, (*SaveRule).check),
		x.Handlers.check().in("handlers"),
		each("world_handlers", x.WorldHandlers, func(h *WorldHandler) *fault { return checkName("key", h.GetKey()) }),
	)
}

func (x *SaveRule) check() *fault {
	return cmp.Or(x.GetInstances().check().in("instances"), x.GetHandlers().check().in("handlers"))
}

func (x *InstanceSettings) check() *fault {
	if x == nil {
		return nil
	}
	if x.MatchTolerance != nil {
		if f := checkRange("match_tolerance", *x.MatchTolerance, minMatchTolerance, maxMatchTolerance); f != nil {
			return f
		}
	}
	for _, mesh := range slices.Sorted(maps.Keys(x.RegrowAfterPerMesh)) {
		f := checkRange(mesh, x.RegrowAfterPerMesh[mesh], 0, maxRegrowAfter).known(BadRegrowTime)
		if f = cmp.Or(checkMesh(mesh), f); f != nil {
			return f.in("regrow_after_per_mesh")
		}
	}
	return cmp.Or(
		checkRange("regrow_after", x.RegrowAfter, 0, maxRegrowAfter).known(BadRegrowTime),
		checkRange("height_tolerance", x.HeightTolerance, 0, maxHeightTolerance),
		x.checkRestoring(),
		each("meshes", x.Meshes, checkMesh),
	)
}

func checkMesh(mesh string) *fault {
	if mesh == "" {
		return faultf("", "an entry is empty: name a mesh or remove it").known(BadMesh)
	}
	return nil
}

func (x *AutosaveSettings) check() *fault {
	if x == nil {
		return nil
	}
	if x.Slots != nil {
		if f := checkRange("slots", float64(*x.Slots), 1, maxAutosaveSlots); f != nil {
			return f
		}
	}
	return checkRange("minimum_gap", x.GetMinimumGap(), 0, maxResetAfter).known(BadDuration)
}
