package events

import (
	"cmp"
	"maps"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
)

// summing is a body that takes conditions and sums (W2, W3).
type summing interface {
	GetValues() map[string]*structpb.Value
	GetExpect() map[string]*structpb.Value
	GetAdd() map[string]float64
}

func checkSums(x summing) *fault {
	if len(x.GetAdd()) == 0 {
		return checkNamedValues("expect", x.GetExpect())
	}
	for _, name := range slices.Sorted(maps.Keys(x.GetAdd())) {
		if f := checkValueName("add", name); f != nil {
			return f
		}
		if _, isSet := x.GetValues()[name]; isSet {
			return faultf("add."+name, "is in values too; either set it or add to it")
		}
	}
	return checkNamedValues("expect", x.GetExpect())
}

func (x *PlayerChanged) checkWithin(event *Event) *fault {
	if event.Player == "" {
		return faultf("", "needs the event's player, whose record it changes")
	}
	if len(x.Values)+len(x.Add)+len(x.Expect)+len(x.GameRecords) == 0 {
		return faultf("", "changes nothing: give values, add or game_records")
	}
	if len(x.GameRecords) > MaxPlayerGameRecords {
		return tooLargef("game_records", "%d are more than the limit of %d", len(x.GameRecords), MaxPlayerGameRecords)
	}
	return cmp.Or(checkSums(x), each("game_records", x.GameRecords, (*GameRecord).checkOfPlayer))
}

func (x *GameRecord) checkOfPlayer() *fault {
	if x.GetActor() != "" {
		return faultf("actor", "is for game_record_set; this record is the player's")
	}
	x = orEmpty(x)
	return cmp.Or(x.checkFields(), x.checkWithin(new(Event)))
}
