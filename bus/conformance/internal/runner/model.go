package main

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/wire/codec"
)

// tolerance is the default match_tolerance, within which a build's place stands for the service's.
const tolerance = 1

// levelModel says what a game should have in a level: its own design, with the service's state on top.
// It is plain on purpose, and shares no code with any client.
type levelModel struct {
	design  *events.Design
	prefabs map[string]*events.Actor
	// saved is nil for a level that is as designed.
	saved *events.LevelState
}

func placedActor(design *events.Design, name string) *events.Actor {
	i := slices.IndexFunc(design.GetActors(), func(actor *events.Actor) bool { return actor.Name == name })
	if i < 0 {
		return nil
	}
	return design.Actors[i]
}

func (m levelModel) actors() map[string]*events.ActorState {
	actors := map[string]*events.ActorState{}
	for _, placed := range m.design.Actors {
		actors[placed.Name] = wholeActor(placed, &events.ActorState{Actor: placed.Name})
	}
	for _, saved := range m.saved.GetActors() {
		switch {
		case saved.Unmatched:
		case saved.Destroyed:
			delete(actors, saved.Actor)
		case saved.Spawned || actors[saved.Actor] != nil:
			actors[saved.Actor] = wholeActor(placedActor(m.design, saved.Actor), saved)
		}
	}
	return actors
}

// wholeActor lays an actor's differences over its design, which is nil for a spawned one.
// It keeps only what is compared.
func wholeActor(placed *events.Actor, differs *events.ActorState) *events.ActorState {
	whole := &events.ActorState{
		Actor:    differs.Actor,
		Class:    cmp.Or(differs.Class, placed.GetClass()),
		At:       unsigned(given(differs.At, placed.GetAt())),
		Rotation: rotationUnlessNone(given(differs.Rotation, placed.GetRotation())),
		Scale:    scaleUnlessOne(given(differs.Scale, placed.GetScale())),
		Values:   map[string]*structpb.Value{},
		HeldBy:   differs.HeldBy,
		Engine:   engineRecords(differs.Engine),
	}
	maps.Copy(whole.Values, placed.GetValues())
	maps.Copy(whole.Values, differs.Values)
	parent := placed.GetParent()
	if differs.Parent != nil {
		parent = differs.GetParent()
	}
	if parent != "" {
		whole.Parent = &parent
	}
	for _, record := range differs.GameRecords {
		whole.GameRecords = append(whole.GameRecords, &events.GameRecord{Key: record.Key, Data: record.Data})
	}
	slices.SortFunc(whole.GameRecords, func(a, b *events.GameRecord) int { return cmp.Compare(a.Key, b.Key) })
	return whole
}

// engineRecords returns the six kinds of record in a fixed order, without what only an event or only a state has.
func engineRecords(engine *events.EngineState) *events.EngineState {
	if engine == nil {
		return nil
	}
	records := &events.EngineState{
		Materials: plainRecords(engine.Materials),
		Timelines: plainRecords(engine.Timelines),
		Sequence:  plainRecord(engine.Sequence),
		Montages:  plainRecords(engine.Montages),
		Audio:     plainRecords(engine.Audio),
		Physics:   plainRecord(engine.Physics),
	}
	if records.SizeVT() == 0 {
		return nil
	}
	return records
}

func plainRecords[M codec.Message](records []M) []M {
	var plain []M
	for _, record := range records {
		plain = append(plain, plainRecord(record))
	}
	slices.SortFunc(plain, func(a, b M) int { return cmp.Compare(flow(a), flow(b)) })
	return plain
}

func plainRecord[M codec.Message](record M) M {
	if !record.ProtoReflect().IsValid() {
		return record
	}
	record = proto.CloneOf(record)
	m := record.ProtoReflect()
	for _, name := range []protoreflect.Name{"actor", "as_of"} {
		if field := m.Descriptor().Fields().ByName(name); field != nil {
			m.Clear(field)
		}
	}
	return record
}

func (m levelModel) componentsOf(actor string) []*events.Component {
	for _, saved := range m.saved.GetActors() {
		if saved.Actor == actor && saved.Spawned {
			return m.prefabs[saved.Class].GetComponents()
		}
	}
	return placedActor(m.design, actor).GetComponents()
}

// instances returns what a list should hold, in no order.
func (m levelModel) instances(actor string, component *events.Component) []*events.InstanceState {
	designed := make([]*events.InstanceState, len(component.Instances))
	stacks := map[geom.Vec][]int{}
	for i, in := range component.Instances {
		designed[i] = &events.InstanceState{
			At: in.At, Rotation: in.Rotation, Scale: in.Scale, Custom: in.Custom, Id: in.Id, Animation: in.Animation,
		}
		stacks[geom.At(in.At)] = append(stacks[geom.At(in.At)], i)
	}
	var others []*events.InstanceState
	for _, saved := range m.saved.GetComponents() {
		if saved.Actor != actor || saved.Component != component.Name {
			continue
		}
		if saved.WholeList {
			clear(designed)
		}
		for _, entry := range slices.Concat(saved.Instances, saved.Added) {
			others = append(others, changed(entry, entry))
		}
		for _, entry := range saved.Changed {
			if i, found := findDesigned(stacks, entry); found {
				designed[i] = changed(designed[i], entry)
			}
		}
		for _, entry := range saved.Removed {
			if i, found := findDesigned(stacks, entry); found {
				designed[i] = nil
			}
		}
	}
	return append(slices.DeleteFunc(designed, func(in *events.InstanceState) bool { return in == nil }), others...)
}

// findDesigned returns the position in the design of the instance that has a key. No scenario has two places within
// the tolerance of one that is neither's.
func findDesigned(stacks map[geom.Vec][]int, key *events.InstanceState) (position int, found bool) {
	at := geom.At(key.At)
	stack, isExact := stacks[at]
	if !isExact {
		for place, there := range stacks {
			if math.Hypot(math.Hypot(place[0]-at[0], place[1]-at[1]), place[2]-at[2]) <= tolerance {
				stack = there
			}
		}
	}
	if int(key.Nth) >= len(stack) {
		return 0, false
	}
	return stack[key.Nth], true
}

func changed(instance, change *events.InstanceState) *events.InstanceState {
	return &events.InstanceState{
		At:        given(change.To, instance.At),
		Rotation:  given(change.Rotation, instance.Rotation),
		Scale:     given(change.Scale, instance.Scale),
		Custom:    given(change.Custom, instance.Custom),
		Id:        instance.Id,
		Animation: cmp.Or(change.Animation, instance.Animation),
		Values:    change.Values,
	}
}

func given[T any](part, otherwise []T) []T {
	if len(part) == 0 {
		return otherwise
	}
	return part
}
