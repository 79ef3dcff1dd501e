package events

import (
	"cmp"
	"slices"

	"github.com/oklog/ulid/v2"
)

func (x *WorldRewound) check() *fault {
	if x.GetToSeq() == 0 {
		return faultf("to_seq", "is missing; to start as designed, send world_wiped")
	}
	return nil
}

func (x *WorldForked) check() *fault {
	if CheckWorld(x.GetWorld()) != nil {
		return faultf("world", "%.80q is not a world's name", x.GetWorld())
	}
	return nil
}

// Check returns an *Error that names the field at fault unless the filter is well formed. A nil Filter picks everything.
func (x *Filter) Check() error {
	if x == nil {
		return nil
	}
	f := cmp.Or(checkShape(x), x.Only.check().in("only"), x.Except.check().in("except"))
	switch {
	case f != nil:
	case x.SizeVT() > MaxEventBytes/2:
		f = tooLargef("", "has %d bytes; a filter has at most %d", x.SizeVT(), MaxEventBytes/2)
	case x.Since != nil && !x.Since.IsValid(), x.Until != nil && !x.Until.IsValid():
		f = faultf("", "since or until is not a time")
	case x.Since != nil && x.Until != nil && x.Until.AsTime().Before(x.Since.AsTime()):
		f = faultf("until", "is before since; swap them")
	}
	return f.in("filter").err()
}

func (x *Selection) check() *fault {
	return cmp.Or(
		each("players", x.GetPlayers(), checkPlayer),
		each("shards", x.GetShards(), checkFilterName),
		each("types", x.GetTypes(), checkType),
		each("levels", x.GetLevels(), checkFilterName),
		each("maps", x.GetMaps(), checkFilterName),
		each("meshes", x.GetMeshes(), checkFilterName),
		each("actors", x.GetActors(), checkFilterName),
		each("components", x.GetComponents(), checkFilterName),
		each("areas", x.GetAreas(), checkFilterName),
		each("classes", x.GetClasses(), checkFilterName),
		checkShapes(x.GetShapes()),
		each("batch_ids", x.GetBatchIds(), func(id string) *fault {
			if _, err := ulid.ParseStrict(id); err != nil {
				return faultf("", "%.40q is not a batch's id", id)
			}
			return nil
		}),
	)
}

// checkFilterName refuses an empty name, which an unset variable leaves, and which would pick all that has none.
func checkFilterName(name string) *fault {
	if name == "" {
		return faultf("", "is empty; give a name, or leave it out")
	}
	return nil
}

func checkPlayer(name string) *fault {
	if name == "" {
		return faultf("", "is empty; give a name or, for events without a player, no_player")
	}
	return nil
}

func checkType(name string) *fault {
	if !slices.ContainsFunc(kinds[:], func(k kind) bool { return k.name == name }) {
		return faultf("", "%q is not a type of event; use one such as instance_removed", name)
	}
	return nil
}
