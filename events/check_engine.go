package events

import "cmp"

// A bad value in an actor's engine state is an issue, not a fault, so these check only names.

func (x *TargetsAdded) check() *fault { return x.Targets.check().in("targets") }

func (x *MaterialState) check() *fault {
	return cmp.Or(
		each("slots", x.Slots, func(slot *MaterialSlot) *fault {
			if slot.GetOpenParameters() {
				return faultf("open_parameters", "belongs in a design; set it there, and leave it out here")
			}
			return checkNamed("parameters", slot.GetParameters())
		}),
		checkDistinct("slots", x.Slots),
	)
}

func (x *SoundState) check() *fault { return checkChosen(x.Asset) }

func (x *SequenceState) check() *fault { return checkChosen(x.Asset) }

func checkChosen(asset *Clip) *fault {
	if asset == nil {
		return nil
	}
	return checkName("asset.name", asset.Name)
}

// checkNamed requires each item to have a name of its own.
func checkNamed[T interface{ GetName() string }](list string, items []T) *fault {
	return cmp.Or(each(list, items, func(item T) *fault { return checkName("name", item.GetName()) }), checkDistinct(list, items))
}

func (x *CollectionChanged) check() *fault {
	if len(x.GetValues()) == 0 {
		return faultf("values", "is empty; give at least one")
	}
	return checkNamed("values", x.Values)
}

func (x *GameRecord) checkWithin(event *Event) *fault {
	switch {
	case x.Drop == (len(x.Data) > 0):
		return faultf("", "needs exactly one of data and drop")
	case x.Actor == "" && event.Level != "":
		return faultf("actor", "is missing; for a record of the whole world, leave the level out too")
	default:
		return nil
	}
}
