package things

import (
	"cmp"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
)

// Part is what can be put back by itself: a field of a thing's state or, with Name, one entry of that.
type Part struct{ Field, Name string }

var (
	// Being is whether a thing is there, and what it is. A thing that has no other part has this one.
	Being = Part{}
	// Place is where an actor or an added instance is, an actor's level and an instance's actor included.
	Place = Part{Field: "at"}
	// Parent is an actor's.
	Parent = Part{Field: "parent"}
)

// These fields have a part for each entry.
const (
	valuesField      = "values"
	gameRecordsField = "game_records"
	engineField      = "engine"
)

// IsValue reports whether the part is a named value.
func (p Part) IsValue() bool { return p.Field == valuesField }

// IsEngine reports whether the part is of an actor's engine state.
func (p Part) IsEngine() bool { return p.Field == engineField }

// Compare orders parts by field and name.
func (p Part) Compare(o Part) int {
	return cmp.Or(cmp.Compare(p.Field, o.Field), cmp.Compare(p.Name, o.Name))
}

// partOf gives the part of each field that isn't one by itself.
var partOf = map[protoreflect.Name]Part{
	"spawned": Being, "class": Being, "base_classes": Being, "tags": Being, "design": Being, "destroyed": Being,
	"removed": Being, "removed_at": Being, "added": Being, "uid": Being, "id": Being, "placed": Being,
	"moved_to":   Place,
	"expires_at": {Field: "expires_after"},
	"fired_at":   {Field: "fired"}, "visit": {Field: "fired"},
}

// Pieces holds a thing's parts. Each is a message of the kind of the thing's state, in which only that part is set.
type Pieces map[Part]proto.Message

// Split returns those of a thing's parts that are not as designed. They share memory with it.
func Split(t *Thing) Pieces {
	state := stateOf(t)
	switch {
	case state == nil:
		return nil
	case t.Kind == undo.Component || t.Kind == undo.Parameter || t.Kind == undo.GameRecord:
		return Pieces{Being: state}
	}
	pieces := Pieces{}
	whole := state.ProtoReflect()
	for field, value := range whole.Range {
		pieces.add(whole, field, value)
	}
	return pieces
}

func (p Pieces) add(whole protoreflect.Message, field protoreflect.FieldDescriptor, value protoreflect.Value) {
	piece := func(part Part) protoreflect.Message {
		if p[part] == nil {
			p[part] = whole.New().Interface()
		}
		return p[part].ProtoReflect()
	}
	switch name := string(field.Name()); name {
	case valuesField:
		for key, entry := range value.Map().Range {
			piece(Part{name, key.String()}).Mutable(field).Map().Set(key, entry)
		}
	case gameRecordsField:
		for i := range value.List().Len() {
			entry := value.List().Get(i)
			record, _ := entry.Message().Interface().(*events.GameRecord)
			piece(Part{name, record.Key}).Mutable(field).List().Append(entry)
		}
	case engineField:
		for handler, entry := range value.Message().Range {
			piece(Part{name, string(handler.Name())}).Mutable(field).Message().Set(handler, entry)
		}
	default:
		part, isShared := partOf[field.Name()]
		if !isShared {
			part = Part{Field: name}
		}
		piece(part).Set(field, value)
	}
}

// stateOf returns a thing's record less its name, or nil.
func stateOf(t *Thing) proto.Message {
	switch {
	case !t.HasRecord():
		return nil
	case t.IsTool():
		return comparableTool(*t)
	case t.Kind == undo.Player:
		return &events.PlayerState{Values: t.Player.Values, GameRecords: t.Player.GameRecords}
	case t.Kind == undo.Actor:
		state := proto.CloneOf(t.Actor.State)
		state.Actor = ""
		state.Home = ""
		if t.Actor.IsUndesigned() {
			state.MovedTo = t.Level
		}
		return state
	}
	content := records.Content(&t.Holding)
	if state, ok := content.(*events.InstanceState); ok && t.IsAdded() {
		state.Added = true
		state.Id = t.Record.Detail.SkinnedID()
	}
	return content
}

// Equal reports whether two pieces of one part are alike. Either may be nil.
func Equal(a, b proto.Message) bool {
	x, isActors := a.(*events.ActorState)
	if y, ok := b.(*events.ActorState); ok && isActors {
		return proto.Equal(records.Comparable(x), records.Comparable(y))
	}
	return proto.Equal(a, b)
}

// Pair is one thing at two moments, or as it is and as it is to be.
type Pair struct {
	A, B             *Thing
	PiecesA, PiecesB Pieces
}

// Compare splits both.
func Compare(a, b *Thing) Pair { return Pair{A: a, B: b, PiecesA: Split(a), PiecesB: Split(b)} }

// Differs reports whether the two differ in a part.
func (p Pair) Differs(part Part) bool {
	if part == Parent && p.A.Kind == undo.Actor && (p.A.Owner.IsActor() || p.B.Owner.IsActor()) {
		return p.A.Owner != p.B.Owner // Its name says too little.
	}
	if part == Place && p.ChangesHands() {
		return true
	}
	return !Equal(p.PiecesA[part], p.PiecesB[part])
}

// ChangesHands reports whether an added instance is another actor's in each, as an update can make it.
func (p Pair) ChangesHands() bool {
	return p.A.IsAdded() && p.A.HasRecord() && p.B.HasRecord() && p.A.Owner != p.B.Owner
}

// Differing lists, in order, the parts in which the two differ.
func (p Pair) Differing() []Part {
	parts := slices.AppendSeq(slices.Collect(maps.Keys(p.PiecesA)), maps.Keys(p.PiecesB))
	slices.SortFunc(parts, Part.Compare)
	return slices.DeleteFunc(slices.Compact(parts), func(part Part) bool { return !p.Differs(part) })
}

// Same reports whether a thing is alike at two moments.
func Same(a, b *Thing) bool { return len(Compare(a, b).Differing()) == 0 }
