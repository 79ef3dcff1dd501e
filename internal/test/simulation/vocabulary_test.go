package simulation

import (
	"fmt"

	"google.golang.org/protobuf/reflect/protoreflect"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// speaker draws the parts of events. It picks from few names and places, so that events meet.
type speaker struct {
	t     *rapid.T
	build build
	// now is the world as the plain fold has it.
	now *world.World
}

func pick[T any](s *speaker, choices ...T) T { return rapid.SampledFrom(choices).Draw(s.t, "") }

func (s *speaker) oneIn(n int) bool { return rapid.IntRange(1, n).Draw(s.t, "") == n }

func (s *speaker) level() string { return pick(s, s.build.levels()...) }

func (s *speaker) actor() string {
	return pick(s, "Barn", "Barn", s.build.chest, "Rack", "Cart", "Sword", "Radio", "Boat", "Oar")
}

func (s *speaker) place() []float64 { return []float64{pick(s, places...), 0, 0} }

func (s *speaker) at() string { return fmt.Sprintf("[%g, 0, 0]", pick(s, places...)) }

// component returns the fields that name a designed component, one of a spawned actor, or one added in play.
func (s *speaker) component() string {
	names := pick(s, [2]string{"Foliage", s.build.pines}, [2]string{"Foliage", s.build.pines}, [2]string{"Foliage", "Herd"},
		[2]string{"Rack", "Pegs"}, [2]string{"Barn", "Hay"}, [2]string{"Foliage", "Crops"},
		[2]string{"Boat", "Nets"})
	return fmt.Sprintf(`"actor": %q, "component": %q`, names[0], names[1])
}

func (s *speaker) instance() string {
	if s.oneIn(6) {
		return f(`%s, "uid": %q`, s.component(), s.uid())
	}
	return fmt.Sprintf(`%s, "at": %s, "nth": %d, "added": %t`, s.component(), s.at(), pick(s, 0, 0, 0, 1), s.oneIn(4))
}

func (s *speaker) uid() string { return pick(s, "u1", "u2") }

func (s *speaker) values() string {
	return pick(s, `{"gold": 0}`, `{"gold": 50, "owner": "Zoë"}`, `{"gold": null}`, `{"owner": 76500000000000003}`)
}

func (s *speaker) skinnedID() string { return pick(s, ``, `, "id": 1`, `, "id": 2`, `, "id": 9`) }

// sums returns the fields of a condition, a sum, or both.
func (s *speaker) sums() string {
	return pick(s, `"add": {"gold": 30}`, `"add": {"gold": -20}`, `"expect": {"gold": null}, "add": {"gold": 5}`, `"expect": {"gold": 50}`)
}

func (s *speaker) shapes() string {
	return fmt.Sprintf(`[{"sphere": {"center": %s, "radius": %d}}]`, s.at(), pick(s, 150, 10))
}

// carrier returns the fields that tie an area or a trigger to an actor, or to none.
func (s *speaker) carrier() string {
	actor := pick(s, "", "Barn", s.build.chest, "Sword")
	return f(`"actor": %q, "follows_actor": %t`, actor, actor != "" && s.oneIn(2))
}

func (s *speaker) trigger() string { return pick(s, "Gate", "Bell", "Shrine", "Bed") }

func (s *speaker) touch() string {
	return fmt.Sprintf(`{"trigger": %q, "pawn": "Hero", "local": true}`, s.trigger())
}

func (s *speaker) slot() string {
	return fmt.Sprintf(`{"slot": %q, "memory": %t}`, pick(s, "spring", "spring", "checkpoint", "autosave_1"), s.oneIn(8))
}

// later returns a reading of the play clock.
func (s *speaker) later() float64 { return s.now.Clocks.Play + pick(s, 1.0, 25, 70) }

// reading is now and then one that no guard lets pass, however long the run takes. Any other passes them all.
func (s *speaker) reading() float64 {
	if s.oneIn(6) {
		return s.now.Clocks.Play + 1e6
	}
	return s.later()
}

func f(format string, args ...any) string { return fmt.Sprintf(format, args...) }

// phrases give the body, in JSON, of the kinds whose fields have to fit each other or the designs.
var phrases = map[*kinds.Kind]func(*speaker) string{
	kinds.InstanceRemoved.Kind: func(s *speaker) string {
		return f(`{%s %s}`, s.instance(), pick(s, ``, ``, ``, `, "removed_at": -30`))
	},
	kinds.ActorMoved.Kind: func(s *speaker) string {
		return f(`{"actor": %q, "to_level": %q, "to": %s}`, pick(s, travellers(s.build)...), s.level(), s.at())
	},
	kinds.InstanceChanged.Kind: func(s *speaker) string {
		return f(`{%s, %s}`, s.instance(), pick(s, `"to": `+s.at(), `"values": `+s.values(), `"custom": [2]`, `"scale": [1, 1, 1]`, s.sums()))
	},
	kinds.InstanceAdded.Kind: func(s *speaker) string {
		return f(`{%s, "at": %s, "uid": %q %s}`, s.component(), s.at(), pick(s, "", s.uid()),
			pick(s, ``, s.skinnedID(), `, "values": {"age": 3}`))
	},
	kinds.InstancesCleared.Kind: func(s *speaker) string { return f(`{%s}`, s.component()) },
	kinds.ComponentSynced.Kind: func(s *speaker) string {
		return f(`{%s, "instances": [{"at": %s %s}, {"at": %s, "scale": [2, 2, 2] %s}]}`,
			s.component(), s.at(), s.skinnedID(), s.at(), s.skinnedID())
	},
	kinds.ComponentAdded.Kind:   func(*speaker) string { return `{"actor": "Foliage", "component": "Crops", "mesh": "SM_Wheat"}` },
	kinds.ComponentRemoved.Kind: func(*speaker) string { return `{"actor": "Foliage", "component": "Crops"}` },
	kinds.ClockAdvanced.Kind:    func(s *speaker) string { return f(`{"play_time": %g, "game_time": %g}`, s.later(), s.later()) },
	kinds.RegrowthChecked.Kind:  func(s *speaker) string { return f(`{"game_time": %g}`, s.later()) },
	kinds.LevelEntered.Kind: func(s *speaker) string {
		return f(`{"by": %q, "takeover": %t}`, pick(s, "travel", "stream_in", "shown_again"), s.oneIn(5))
	},
	kinds.SlotSaved.Kind:   (*speaker).slot,
	kinds.SlotDeleted.Kind: (*speaker).slot,
	kinds.SlotLoaded.Kind:  (*speaker).slot,
	kinds.SlotMended.Kind:  (*speaker).slotMend,
	kinds.AreaPlaced.Kind: func(s *speaker) string {
		return f(`{"name": %q, "resets": %q, "priority": %d, %s, "shapes": %s %s}`, pick(s, "Base", "Base", "Yard"),
			pick(s, "never", "on_revisit", "on_new_game_plus"), pick(s, 0, 0, 1), s.carrier(), s.shapes(), s.lifetime())
	},
	kinds.AreaMarked.Kind: func(s *speaker) string { return pick(s, `{"name": "Den"}`, `{"name": "Base"}`, `{"all": true}`) },
	kinds.ActorSpawned.Kind: func(s *speaker) string {
		if s.oneIn(2) {
			return f(`{"actor": "Cart", "class": "BP_Cart", "at": %s, "parent": %q %s}`,
				s.at(), pick(s, "", "Barn", "Rack", s.build.chest, "Sword"), s.lifetime())
		}
		return f(`{"actor": "Barn", "class": "BP_Barn", "base_classes": ["BP_Store"], "at": %s,
			"design": {"components": [{"name": "Hay", "mesh": "SM_Hay", "instances": [{"at": %s}]}]}}`, s.at(), s.at())
	},
	kinds.ActorChanged.Kind: func(s *speaker) string {
		return f(`{"actor": %q, %s}`, s.actor(),
			pick(s, `"values": `+s.values(), `"to": `+s.at(), `"held_by": "ann"`, f(`"parent": %q`, s.actor()), `"parent": ""`,
				`"rotation": [0, 0, 1, 2]`, s.sums()))
	},
	kinds.TriggerPlaced.Kind: func(s *speaker) string {
		return f(`{"name": "Bed", "preset": "save_point", %s, "shapes": %s}`, s.carrier(), s.shapes())
	},
	kinds.SaveBlocked.Kind:    func(*speaker) string { return `{"name": "boss"}` },
	kinds.SaveUnblocked.Kind:  func(*speaker) string { return `{"name": "boss"}` },
	kinds.TriggerEntered.Kind: (*speaker).touch,
	kinds.TriggerLeft.Kind:    (*speaker).touch,
	kinds.TriggerUsed.Kind:    (*speaker).touch,
	kinds.MaterialChanged.Kind: func(s *speaker) string {
		return f(`{"actor": "Radio", "component": "Body",
			"slots": [{"name": "Paint", "parameters": [{"name": %q, "scalar": %d}]}]}`,
			pick(s, "Rust", "Rust", "Moss"), pick(s, 1, 0))
	},
	kinds.TimelineChanged.Kind: func(s *speaker) string {
		return f(`{"actor": "Radio", "component": %q, "playing": %t}`, pick(s, "Dial", "Lid"), !s.oneIn(3))
	},
	kinds.SequenceChanged.Kind: func(s *speaker) string { return f(`{"actor": "Radio", "playback": %q}`, pick(s, "playing", "stopped")) },
	kinds.MontageChanged.Kind: func(s *speaker) string {
		return f(`{"actor": "Radio", "component": "Arm", "montage": "AM_Wave", %s}`, pick(s, `"position": 2`, `"ended": true`))
	},
	kinds.SoundChanged.Kind: func(s *speaker) string {
		return f(`{"actor": "Radio", "component": "Speaker", "playback": %q}`, pick(s, "playing", "paused"))
	},
	kinds.PhysicsChanged.Kind: func(s *speaker) string { return f(`{"actor": "Radio", "velocity": [%d, 0, 0]}`, pick(s, 5, 0)) },
	kinds.TargetsAdded.Kind: func(*speaker) string {
		return `{"actor": "Radio", "targets": {"timelines": [{"name": "Lid", "length": 10}]}}`
	},
	kinds.TargetRemoved.Kind: func(*speaker) string { return `{"actor": "Radio", "component": "Lid"}` },
	kinds.CollectionChanged.Kind: func(s *speaker) string {
		return f(`{"collection": "Weather", "values": [{"name": %q, "scalar": %d}]}`, pick(s, "Fog", "Wind"), pick(s, 2, 1, 0))
	},
	kinds.GameRecordSet.Kind: func(s *speaker) string {
		return f(`{"actor": %q, "key": "tax", %s}`, pick(s, "", s.actor()), pick(s, `"data": "AQ=="`, `"data": "AgI="`, `"drop": true`))
	},
	kinds.PlayerChanged.Kind: func(s *speaker) string {
		return f(`{%s}`, pick(s, s.sums(), `"values": `+s.values(),
			`"game_records": [{"key": "quests", "data": "AQ=="}]`, `"game_records": [{"key": "quests", "drop": true}]`))
	},
	kinds.RulesSet.Kind: func(s *speaker) string {
		guards := pick(s, ``, `"max_clock_step": 1000, "max_game_clock_step": 1000, "game_clock_speed": 0.5, `)
		return rules(guards + f(`"reset_clock": %q, "remember_levels": %t,
			"instances": {"regrow_after": 60, "height_tolerance": 9, "mode": %q, "keep_unmatched": %t}`,
			pick(s, "play_time", "game_time", "real_time"), !s.oneIn(3),
			pick(s, "changes", "changes", "whole_list", "off"), s.oneIn(2)))
	},
	kinds.CycleStarted.Kind: func(s *speaker) string { return f(`{"map": %q}`, pick(s, "", isle)) },
	kinds.RecordsDropped.Kind: func(s *speaker) string {
		return pick(s, f(`{"actor": %q}`, s.actor()), f(`{%s}`, s.component()))
	},
	kinds.ShardStarted.Kind: func(s *speaker) string {
		return f(`{"dedicated": %t, "lease": %d}`, s.oneIn(4), pick(s, 30, 0))
	},
	kinds.ValuesMended.Kind: (*speaker).valuesMend,
	kinds.ShardEvicted.Kind: func(s *speaker) string { return f(`{"shard": %q}`, pick(s, shards...)) },
	kinds.WorldRewound.Kind: func(s *speaker) string {
		return f(`{"to_seq": %d, "reason": "ticket"}`, rapid.Uint64Range(1, s.now.Seq).Draw(s.t, ""))
	},
}

// rules returns some settings together with those that the engine's events need.
func rules(settings string) string {
	return `{` + settings + `, "parameter_collections": ["Weather"], "autosave": {"minimum_gap": 20},
		"save_rules": [{"match": {"classes": ["BP_Store"]}, "instances": {"regrow_after": 20, "restore_after": 20}}],
		"handlers": {"materials": {}, "timelines": {}, "sequence": {}, "montages": {}, "audio": {}, "physics": {}}}`
}

// event draws an event of a kind, for a level.
func (s *speaker) event(kind *kinds.Kind, level string) *events.Event {
	event := new(events.Event)
	if phrase := phrases[kind]; phrase != nil {
		parse(s.t, f(`{%q: %s}`, kind.Name, phrase(s)), event)
	} else {
		s.fill(event.ProtoReflect().Mutable(kind.Field()).Message())
	}
	if event.ConcernsOneLevel() {
		event.Level = level
	}
	if move := event.GetActorMoved(); move != nil {
		s.aim(event, move)
	}
	return event
}

// fill draws a body by the options on its fields. It gives each needed field, and now and then another.
func (s *speaker) fill(body protoreflect.Message) {
	fields := body.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if traits.IsLogged(field) || !traits.IsNeeded(field) && s.oneIn(2) {
			continue
		}
		switch value := s.valueOf(field).(type) {
		case nil:
		case []float64:
			for _, v := range value {
				body.Mutable(field).List().Append(protoreflect.ValueOf(v))
			}
		default:
			body.Set(field, protoreflect.ValueOf(value))
		}
	}
}

// valueOf returns nil for a field that takes more than its options tell.
func (s *speaker) valueOf(field protoreflect.FieldDescriptor) any {
	held := traits.HeldBy(field)
	switch {
	case held == traits.Holds_actor:
		return s.actor()
	case held == traits.Holds_area:
		return pick(s, "Den", "Camp", "Base")
	case held == traits.Holds_trigger:
		return s.trigger()
	case held == traits.Holds_place, held == traits.Holds_destination:
		return s.place()
	case held != traits.Holds_unspecified, field.Cardinality() == protoreflect.Repeated:
		return nil
	case field.Kind() == protoreflect.StringKind:
		return pick(s, "one", "two")
	case field.Kind() == protoreflect.BoolKind:
		return !s.oneIn(2)
	case field.Kind() == protoreflect.DoubleKind:
		return pick(s, 1.0, 30)
	default:
		return nil
	}
}

func parse(t *rapid.T, text string, into codec.Message) {
	if err := codec.JSON.Unmarshal([]byte(text), into); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
}
