package verbs

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// cause says why a thing stands as it does, where its own last event of play doesn't. An event that it blames joins
// the story. written is the seq of the thing's record, or 0.
func (s *storyteller) cause(thing records.Address, written uint64) (string, error) {
	last := lastWrite(s.account.Events(), thing)
	if last == nil {
		return "", nil
	}
	aftermath, err := s.AftermathOf(last.Seq)
	if err != nil {
		return "", err
	}
	ending := endingOf(last)
	isEnded := ending != "" && written == 0
	if aftermath.Jump != nil && !isEnded {
		s.account.Add(aftermath.Jump)
		return describeJump(aftermath.Jump), nil
	}
	repair, err := s.RepairOf(last)
	switch {
	case err != nil:
		return "", err
	case isEnded && repair == nil:
		return s.withHolder(ending, last, thing, aftermath)
	case isEnded:
		return fmt.Sprintf("%s undid it at seq %d.", describeRepair(repair), last.Seq), nil
	case written != 0 && repair != nil:
		return fmt.Sprintf("%s left it so at seq %d.", describeRepair(repair), last.Seq), nil
	case written != 0:
		return "", nil
	}
	return s.unnamedEnd(last, repair, thing, aftermath)
}

// lastWrite passes over the events of what an actor only carries.
func lastWrite(list []*events.Event, thing records.Address) *events.Event {
	for _, event := range slices.Backward(list) {
		writes := kinds.Of(event).Writes
		if thing.Of != events.Renamed_actor || writes != traits.Writes_area && writes != traits.Writes_trigger {
			return event
		}
	}
	return nil
}

// endingOf words an event that can leave its thing without a record. For any other it is empty.
func endingOf(last *events.Event) string {
	cause, area := kinds.Grounds(last)
	var what string
	switch {
	case last.GetInstancesForgotten() != nil:
		what = "Its unmatched record was dropped"
	case cause == events.Cause_regrowth:
		what = "It regrew"
	case cause == events.Cause_restoration:
		what = "It was restored"
	case cause == events.Cause_expiry:
		what = "It expired"
	case cause == events.Cause_rollback:
		what = "A rollback undid it"
	case area != "":
		what = fmt.Sprintf("The area %q reset it", area)
	case cause == events.Cause_reset:
		what = "Its level started afresh"
	case last.GetToolsReset() != nil, kinds.Of(last).HasEntries():
		what = "It was reset"
	case last.GetInstanceRemoved().GetAdded(), last.GetAreaRemoved() != nil, last.GetTriggerRemoved() != nil:
		what = "It was removed"
	case last.GetActorDestroyed().GetSpawned():
		what = "It was destroyed"
	case last.GetRecordsDropped() != nil:
		what = "Its records were dropped"
	default:
		return ""
	}
	return what + " " + when(last)
}

// when gives an event's seq, and who brought it about if that was a person.
func when(event *events.Event) string {
	who := event.Player
	if event.GetRecordsDropped() != nil {
		who = cmp.Or(who, event.Shard)
	}
	if who == "" {
		return fmt.Sprintf("at seq %d", event.Seq)
	}
	return fmt.Sprintf("at seq %d by %q", event.Seq, who)
}

func describeJump(jump *events.Event) string {
	switch {
	case jump.GetSlotLoaded() != nil:
		return fmt.Sprintf("The load of the slot %q at seq %d put it back as it was at seq %d.",
			jump.GetSlotLoaded().Slot, jump.Seq, kinds.EarlierSeq(jump))
	case jump.GetWorldRewound() != nil:
		return fmt.Sprintf("The rewind at seq %d put it back as it was at seq %d.", jump.Seq, kinds.EarlierSeq(jump))
	default:
		return fmt.Sprintf("The world was wiped at seq %d.", jump.Seq)
	}
}

func describeRepair(repair *events.RolledBack) string {
	switch {
	case repair.Undoes != "":
		return "The undo of a repair"
	case repair.Reversion.GetFromWorld() != "":
		return fmt.Sprintf("A copy from the world %q", repair.Reversion.FromWorld)
	case repair.Reversion != nil:
		return "A revert"
	default:
		return "A rollback"
	}
}

// holderOf returns the component of an instance, the parent of an actor, or the carrier of an area or a trigger.
// Its name is empty if there is none.
func (s *storyteller) holderOf(thing records.Address) records.Address {
	if thing.Component != "" {
		return thing
	}
	var name string
	for _, event := range s.account.Events() {
		switch body := kinds.Body(event).(type) {
		case *events.ActorSpawned:
			name = body.Parent
		case *events.ActorMoved:
			name = body.Parent
		case *events.ActorRestored:
			name = body.State.GetParent()
		case *events.ActorChanged:
			name = *cmp.Or(body.Parent, &name)
		case *events.Area, *events.Trigger:
			if thing.Of != events.Renamed_actor {
				name = cmp.Or(event.GetAreaPlaced().GetActor(), event.GetTriggerPlaced().GetActor())
			}
		}
	}
	thing.Of = events.Renamed_actor
	thing.Name = name
	return thing
}

// withHolder ends the words for a thing's own end, and names its holder if that went in the same batch.
func (s *storyteller) withHolder(
	ending string, last *events.Event, thing records.Address, a *search.Aftermath,
) (string, error) {
	holder := s.holderOf(thing)
	if holder.Name == "" || last.Shard == "" {
		return ending + ".", nil
	}
	end, err := s.EndOf(holder, a)
	if err != nil || end == nil || end.BatchId != last.BatchId {
		return ending + ".", err
	}
	s.account.Add(end)
	if end.GetComponentRemoved() != nil {
		return ending + ", with its component.", nil
	}
	return fmt.Sprintf("%s, with the actor %q.", ending, holder.Name), nil
}

// unnamedEnd explains a thing without a record, whose last event may have left one.
func (s *storyteller) unnamedEnd(
	last *events.Event, repair *events.RolledBack, thing records.Address, a *search.Aftermath,
) (string, error) {
	// An actor never goes with its parent unnamed.
	isActor := thing.Of == events.Renamed_actor && thing.Component == ""
	if holder := s.holderOf(thing); holder.Name != "" && !isActor {
		end, err := s.EndOf(holder, a)
		if err != nil {
			return "", err
		}
		if end != nil {
			s.account.Add(end)
			return s.describeEnd(end, holder.Name)
		}
	}
	switch {
	case repair != nil:
		return fmt.Sprintf("%s undid it at seq %d.", describeRepair(repair), last.Seq), nil
	case last.GetActorMoved() != nil:
		return fmt.Sprintf("It last moved %s.", when(last)), nil
	case !s.IsUpdatedSince(last.Seq):
		return fmt.Sprintf("It was left so %s.", when(last)), nil
	default:
		return fmt.Sprintf("It was left so %s, or by an update of the design since.", when(last)), nil
	}
}

// describeEnd words the end of the actor or the component that a thing went with.
func (s *storyteller) describeEnd(end *events.Event, actor string) (string, error) {
	repair, err := s.RepairOf(end)
	cause, area := kinds.Grounds(end)
	var what string
	switch {
	case repair != nil:
		what = fmt.Sprintf("%s took it away with the actor %q", describeRepair(repair), actor)
	case end.GetRecordsDropped().GetComponent() != "":
		what = "The records of its component were dropped"
	case end.GetRecordsDropped() != nil:
		what = fmt.Sprintf("The records of its actor %q were dropped", actor)
	case end.GetComponentRemoved() != nil:
		what = "Its component was removed"
	case end.GetActorDestroyed() != nil:
		what = fmt.Sprintf("Its actor %q was destroyed", actor)
	case cause == events.Cause_expiry:
		what = fmt.Sprintf("Its actor %q expired", actor)
	case area != "":
		what = fmt.Sprintf("The area %q reset its actor %q", area, actor)
	default:
		what = fmt.Sprintf("Its actor %q went as the level started afresh", actor)
	}
	return fmt.Sprintf("%s %s.", what, when(end)), err
}
