package events

import (
	"cmp"
	"maps"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
)

func (x *ActorSpawned) check() *fault {
	if f := cmp.Or(checkBaseClasses(x.GetBaseClasses()), checkLifetime(x.GetExpiresAfter())); f != nil {
		return f
	}
	own := x.GetDesign()
	switch {
	case own == nil:
		return nil
	case x.Staged != "":
		return faultf("", "takes design or staged, not both")
	case own.Name != "" || own.Class != "" || own.Parent != "" || len(own.Tags)+len(own.At)+len(own.Rotation)+len(own.Scale)+len(own.Values) > 0:
		return faultf("design", "holds only components, targets and settings; give the name, class, tags, place, values and parent beside it")
	}
	if size := x.SizeVT() - own.SizeVT(); size > MaxEventBytes {
		return tooLargef("", "has %d bytes beside its design; an event has at most %d", size, MaxEventBytes)
	}
	return own.checkContents().in("design")
}

func checkBaseClasses(classes []string) *fault {
	return each("base_classes", classes, func(class string) *fault {
		if class == "" {
			return faultf("", "is empty; name a class, or remove the entry")
		}
		return checkName("", class)
	})
}

func (x *ActorChanged) check() *fault {
	if len(x.To)+len(x.Rotation)+len(x.Scale)+len(x.Values)+len(x.Add)+len(x.Expect) == 0 && x.HeldBy == nil && x.Parent == nil {
		return faultf("", "changes nothing: give to, rotation, scale, values, add, held_by or parent")
	}
	return checkSums(x)
}

func (x *ActorMoved) checkWithin(event *Event) *fault {
	if x.ToLevel == event.Level {
		return faultf("to_level", "is the event's own level; move an actor within a level with actor_changed")
	}
	return nil
}

func checkDesignedValues(values map[string]*structpb.Value) *fault {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if f := checkFinite("values."+name, values[name].GetNumberValue()); f != nil {
			return f
		}
	}
	return checkValues(values)
}

// checkAncestry lets a parent that isn't listed pass: it may be in another part of the design.
func checkAncestry(actors []*Actor) *fault {
	parents := map[string]string{}
	for _, actor := range actors {
		if actor.GetParent() != "" {
			parents[actor.Name] = actor.Parent
		}
	}
	// reachedBy marks each actor with the walk that first met it, so that no actor is walked twice.
	reachedBy := make(map[string]int, len(parents))
	for i, actor := range actors {
		name := actor.GetName()
		for ; parents[name] != "" && reachedBy[name] == 0; name = parents[name] {
			reachedBy[name] = i + 1
		}
		if reachedBy[name] == i+1 {
			return faultf("parent", "%q is its own ancestor; give one actor of the loop no parent", name).known(OwnAncestor).at("actors", i)
		}
	}
	return nil
}
