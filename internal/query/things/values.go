package things

import (
	"cmp"
	"fmt"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
)

// Value returns one of a thing's named values, or nil. An actor's designed values count.
func (v *View) Value(t *Thing, name string) *structpb.Value {
	switch t.Kind {
	case undo.Actor:
		live := v.Live(t)
		return cmp.Or(live.State().GetValues()[name], live.Described().GetValues()[name])
	case undo.Player:
		return t.Player.GetValues()[name]
	default:
		return t.Record.Details().Values[name]
	}
}

// IsDefault reports whether a thing is a collection's parameter with the value that today's design gives it (E11).
func (v *View) IsDefault(t *Thing) bool {
	if t.Kind != undo.Parameter || t.Parameter.Value == nil {
		return false
	}
	return proto.Equal(t.Parameter.Value, v.Design(t.Level).Collection(t.Value.Collection)[t.Value.Name])
}

// Number returns a named value as a sum takes it, for which a missing one is 0. It reports false for any other kind.
func (v *View) Number(t *Thing, name string) (float64, bool) {
	value := v.Value(t, name)
	_, isNumber := value.GetKind().(*structpb.Value_NumberValue)
	return value.GetNumberValue(), value == nil || isNumber
}

// SetNumber gives a thing that is there a named value.
func (v *View) SetNumber(t *Thing, name string, number float64) {
	change := world.Values{name: structpb.NewNumberValue(number)}
	switch t.Kind {
	case undo.Actor:
		if proto.Equal(change[name], v.Live(t).Described().GetValues()[name]) {
			change[name] = structpb.NewNullValue() // A record holds only what differs (C1).
		}
		state := t.EditActor()
		state.Values = world.Values(state.Values).With(change)
		if !t.Actor.Differs() {
			t.Actor = nil
		}
	case undo.Player:
		state := cmp.Or(t.Player, &events.PlayerState{Player: t.Value.Name})
		t.Player = world.WithPlayerChange(state, &events.PlayerChanged{Values: change})
	default:
		detail := t.Record.Details()
		detail.Values = detail.Values.With(change)
		t.Record.Detail = &detail
		t.Record.Seq = max(t.Record.Seq, 1)
	}
}

// Changes returns some of the parts of a pair, as a preview shows them.
func (v *View) Changes(p Pair, parts []Part) (changes []*events.ValueChange) {
	for _, part := range parts {
		if part == Being {
			changes = append(changes, v.describedChanges(p)...)
			continue
		}
		now, becomes := v.shown(p.A, part, p.PiecesA[part]), v.shown(p.B, part, p.PiecesB[part])
		// An actor's place and parent may be the same in another level.
		if part != Place && part != Parent || !proto.Equal(now, becomes) {
			changes = append(changes, &events.ValueChange{Field: part.Field, Name: part.Name, Now: now, Becomes: becomes})
		}
	}
	return changes
}

// describedChanges lists what differs in an area or a trigger that was placed anew, or in the time of a removal.
func (v *View) describedChanges(p Pair) (changes []*events.ValueChange) {
	var a, b proto.Message
	switch {
	case p.A.IsPlacedTool() && p.B.IsPlacedTool():
		a, _ = p.A.Placed().(proto.Message)
		b, _ = p.B.Placed().(proto.Message)
	case p.A.Record.Removed && p.B.Record.Removed:
		a, b = p.PiecesA[Being], p.PiecesB[Being]
	default:
		return nil
	}
	now, becomes := v.fieldsOf(a), v.fieldsOf(b)
	fields := a.ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		if name := string(fields.Get(i).Name()); !proto.Equal(now[name], becomes[name]) {
			changes = append(changes, &events.ValueChange{Field: name, Now: short(now[name]), Becomes: short(becomes[name])})
		}
	}
	return changes
}

func (v *View) fieldsOf(m proto.Message) map[string]*structpb.Value {
	text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(m)
	var fields structpb.Struct
	v.Check(cmp.Or(err, protojson.Unmarshal(text, &fields)))
	return fields.Fields
}

func short(value *structpb.Value) *structpb.Value {
	if size := proto.Size(value); size > shownBytes {
		return structpb.NewStringValue(fmt.Sprintf("(%d bytes)", size))
	}
	return value
}

// shownBytes is the most that a preview gives of one part, since an actor's engine state can fill an answer.
const shownBytes = 1024

// shown returns a part as it is in a state's JSON, or nil.
func (v *View) shown(t *Thing, part Part, piece proto.Message) *structpb.Value {
	if part.IsValue() {
		return v.Value(t, part.Name)
	}
	if part == Place && t.Kind == undo.Actor {
		piece = &events.ActorState{At: v.Live(t).At()}
	}
	if part == Parent {
		piece = nil
		if name := v.Live(t).Parent(); name != "" {
			piece = &events.ActorState{Parent: &name}
		}
	}
	if piece == nil {
		return nil
	}
	if size := proto.Size(piece); size > shownBytes {
		return structpb.NewStringValue(fmt.Sprintf("(%d bytes)", size))
	}
	value := v.fieldsOf(piece)[part.Field]
	switch part.Field {
	case engineField:
		return value.GetStructValue().GetFields()[part.Name]
	case gameRecordsField:
		return value.GetListValue().GetValues()[0].GetStructValue().GetFields()["data"]
	default:
		return value
	}
}
