package events

import (
	"cmp"

	"google.golang.org/protobuf/types/known/structpb"
)

func (x *ValuesMended) checkWithin(event *Event) *fault {
	switch {
	case (x.Actor == "") == (x.OfPlayer == ""):
		return faultf("", "needs either actor or of_player, whose values it mends")
	case x.OfPlayer != "" && event.Level != "":
		return faultf("of_player", "is in no level; leave the event's level out")
	case len(x.Values) == 0:
		return faultf("", "changes nothing: give values")
	default:
		return checkMend(event, x.Values, x.Expect)
	}
}

func (x *SlotMended) checkWithin(event *Event) *fault {
	switch {
	case event.Level != "":
		return faultf("", "leaves the present as it is; give the record's level here, and not as the event's")
	case x.Drop == (len(x.Values) > 0):
		return faultf("", "needs either values or drop")
	default:
		return cmp.Or(x.checkOwner(), x.checkInstance(), checkMend(event, x.Values, x.Expect))
	}
}

func (x *SlotMended) checkOwner() *fault {
	switch {
	case x.OfPlayer == "" && x.Actor == "":
		return faultf("", "needs either of_player, or level and actor")
	case x.OfPlayer == "":
		return checkName("level", x.Level)
	case x.Level != "" || x.Actor != "" || x.Component != "":
		return faultf("of_player", "names the record by itself; leave out level, actor and component")
	default:
		return nil
	}
}

func (x *SlotMended) checkInstance() *fault {
	hasKey := len(x.At) > 0 || x.Nth != 0 || x.Added
	switch {
	case x.Component == "" && (hasKey || x.Uid != "" || x.Mesh != ""):
		return faultf("component", "is missing, and an instance needs one")
	case x.Component == "":
		return nil
	case x.Uid == "":
		return checkFinitePlace("at", x.At)
	case hasKey:
		return faultf("uid", "names the instance by itself; leave out at, nth and added")
	default:
		return nil
	}
}

// checkMend checks what the two kinds of mend share.
func checkMend(event *Event, values, expect map[string]*structpb.Value) *fault {
	if event.Player != "" {
		return faultf("", "is no player's doing; leave the event's player out, and name a record with of_player")
	}
	if len(values) > maxMendValues {
		return tooLargef("values", "%d are more than a mend's %d; split it", len(values), maxMendValues)
	}
	return checkNamedValues("expect", expect)
}
