package shard_test

import (
	"math"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

// somePlace draws from so few places that stacks and collisions are the rule.
var somePlace = rapid.Map(rapid.IntRange(0, 3), place)

// drawDesign tags each instance with its position, as its custom value.
func drawDesign(t *rapid.T, skinned bool) []*events.Instance {
	var design []*events.Instance
	for i, at := range rapid.SliceOfN(somePlace, 1, 8).Draw(t, "design") {
		design = append(design, &events.Instance{At: at, Custom: []float32{float32(i)}})
		if skinned {
			design[i].Id = new(int32(i))
		}
	}
	return design
}

// nudged is the design as a build with less precise numbers has it.
func nudged(design []*events.Instance) []*events.Instance {
	copied := make([]*events.Instance, len(design))
	for i, instance := range design {
		copied[i] = proto.CloneOf(instance)
		copied[i].At[0] += 0.25
	}
	return copied
}

// player plays a game at random. Its events wait in an outbox, so that the test
// decides how they interleave with other shards' and with what the game hears.
type player struct {
	*game
	outbox []*events.Event
	tag    float32
}

func (p *player) act(t *rapid.T) {
	verb := rapid.SampledFrom([]string{"add", "add", "remove", "remove", "move", "move", "scale", "chop", "clear"}).Draw(t, "verb")
	switch {
	case verb == "add" || len(p.instances) == 0:
		p.add(t)
	case verb == "clear":
		p.instances, p.outbox = nil, append(p.outbox, p.pines.Cleared())
	default:
		index := rapid.IntRange(0, len(p.instances)-1).Draw(t, "index")
		var parts shard.Instance
		switch instance := &p.instances[index]; verb {
		case "remove":
			p.Remove(index)
			p.outbox = append(p.outbox, p.pines.Removed(index))
			return
		case "move":
			parts.At = somePlace.Draw(t, "to")
			instance.At = parts.At
		case "scale":
			parts.Scale = slices.Repeat([]float32{float32(rapid.IntRange(2, 3).Draw(t, "scale"))}, 3)
			instance.Scale = parts.Scale
		case "chop":
			parts.Values = map[string]*structpb.Value{"wood": rapid.SampledFrom([]*structpb.Value{
				structpb.NewNumberValue(1), structpb.NewNumberValue(2), structpb.NewNullValue(),
			}).Draw(t, "wood")}
			instance.Values = parts.Values
		}
		p.outbox = append(p.outbox, p.pines.Changed(index, parts))
	}
}

func (p *player) add(t *rapid.T) {
	p.tag++
	instance := shard.Instance{At: somePlace.Draw(t, "at"), Custom: []float32{p.tag}}
	if p.design[0].Id != nil {
		// Like an engine, take the lowest id that is free.
		instance.ID = new(int32(0))
		// One whose id another shard had taken has none (I11).
		hasID := func(other shard.Instance) bool { return other.ID != nil && *other.ID == *instance.ID }
		for slices.ContainsFunc(p.instances, hasID) {
			*instance.ID++
		}
	}
	p.Add(instance)
	p.outbox = append(p.outbox, p.pines.Added(instance))
}

func (p *player) send(n int) {
	if n = min(n, len(p.outbox)); n > 0 {
		p.write(p.outbox[:n]...)
		p.outbox = p.outbox[n:]
	}
}

func (p *player) sendSome(t *rapid.T) { p.send(rapid.IntRange(1, 4).Draw(t, "sent")) }

func (p *player) hearSome(t *rapid.T) {
	p.hear(min(p.world.seq(), p.position.Seq+rapid.Uint64Range(1, 6).Draw(t, "heard")))
}

func TestATrackerNeverMixesUpTwoInstances(t *testing.T) {
	s := startService(t)
	rapid.Check(t, func(t *rapid.T) {
		w, design := s.newWorld(t), drawDesign(t, false)
		w.push("Forest", design)
		p := &player{game: w.join("a", design, rapid.Bool().Draw(t, "shifts")), tag: 100}
		t.Repeat(map[string]func(*rapid.T){
			"act": p.act, "act too": p.act, "send": p.sendSome, "hear": p.hearSome,
			"": func(*rapid.T) { p.byKey() },
		})
		p.send(math.MaxInt)
		// The tags show that the service changed the very instances that the game did.
		w.wantAgreement(p.game)
		if p.corrections > 0 {
			t.Fatalf("the game's own events touched its list %d times", p.corrections)
		}
	})
}

func TestRacingShardsEndLikeAFreshLoad(t *testing.T) {
	s := startService(t)
	rapid.Check(t, func(t *rapid.T) {
		w, design := s.newWorld(t), drawDesign(t, rapid.Bool().Draw(t, "skinned"))
		w.push("Forest", design)
		mode := rapid.SampledFrom([]events.Mode_Value{events.Mode_changes, events.Mode_changes, events.Mode_whole_list}).Draw(t, "mode")
		w.setRules(&events.InstanceSettings{Mode: mode, RegrowAfter: 10})
		w.write(&events.Event{Level: "Forest", Body: &events.Event_AreaPlaced{AreaPlaced: &events.Area{
			Name: "Glade", Resets: events.Resets_on_revisit,
			Shapes: []*events.Shape{{Kind: &events.Shape_Sphere{Sphere: &events.Sphere{Center: place(0), Radius: 150}}}},
		}}})
		players := []*player{
			{game: w.join("swaps", design, false), tag: 100},
			{game: w.join("shifts", nudged(design), true), tag: 200},
		}
		either := func(do func(*player, *rapid.T)) func(*rapid.T) {
			return func(t *rapid.T) { do(players[rapid.IntRange(0, 1).Draw(t, "player")], t) }
		}
		now := 0.0
		act, send, hear := either((*player).act), either((*player).sendSome), either((*player).hearSome)
		t.Repeat(map[string]func(*rapid.T){
			"act": act, "act again": act, "act too": act, "send": send, "send too": send, "hear": hear, "hear too": hear,
			"reload": either(func(p *player, _ *rapid.T) { p.load() }),
			"regrow": func(*rapid.T) { now += 10; w.write(clockAt(now)) },
			"revisit": func(*rapid.T) {
				players[0].write(leave())
				players[1].write(leave())
				players[0].write(enter())
				players[1].write(enter())
				w.saved() // Waits for the build.
			},
		})
		for _, p := range players {
			p.send(math.MaxInt)
		}
		w.wantAgreement(players[0].game, players[1].game)
	})
}
