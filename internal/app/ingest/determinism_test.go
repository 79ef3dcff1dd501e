package ingest_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client/mirror"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/snapshot"
)

// In a template, <a|b> is a choice, and these words stand for longer ones.
var (
	choice     = regexp.MustCompile(`<[^<>]*>`)
	shorthands = strings.NewReplacer(
		"LEVEL", `"level": "<Isle|Cell|Cave>", "player": "<p|q>"`,
		"PART", `"actor": "<Foliage|Foliage|Cart>", "component": "<Pines|Pines|Crops>"`,
		"PLACE", `[<0|0.5|100|200>, 0, 0]`,
		"ACTOR", `"actor": "<Foliage|Door|Cart|Wolf>"`,
		"BALL", `"shapes": [{"sphere": {"center": [0, 0, 0], "radius": <50|500>}}]`,
		"RESETS", `"resets": <"on_revisit"|"never"|"on_new_game_plus"|"after_game_time", "reset_after": 20>`,
		"SLOT", `"slot": "<a|checkpoint>", "memory": <false|false|true>`,
	)
)

const randomDesign = `{LEVEL, "design_set": {<|"renames": [{"of": <"mesh", "from": "A", "to": "B"|"actor", "from": "Door", "to": "Wolf"|` +
	`"actor", "from": "Foliage", "level": "Cell", "to_level": "Cave"|"level", "from": "Cave", "to": "Cell">}],> "design": {<"map": "Isle",|>
	"actors": [{"name": "Door", "at": PLACE}, {"name": "Foliage", "at": PLACE, "components": [{"name": "Pines", "mesh": "<A|A|B>",
		"instances": [{"at": PLACE, "custom": [1<|, 2>]}, {"at": PLACE}, {"at": PLACE}]}]}],
	"areas": [{"name": "Zone", RESETS, BALL}], "triggers": [{"name": "Gate", "preset": "<checkpoint_volume|autosave_volume>", BALL}]}}}`

var randomEvents = []string{
	randomDesign,
	`{"rules_set": {"reset_clock": "<play_time|game_time>", "remember_levels": <true|true|false>, "instances": {
		"mode": "<changes|changes|whole_list>", "regrow_after": 20, "keep_unmatched": <true|false>}}}`,
	`{<"slot_loaded": {SLOT}|"slot_loaded": {SLOT}|"cycle_started": {}|<"world_wiped"|"cycle_started">: {}>}`,
	`{LEVEL, "instance_removed": {PART, "at": PLACE, "nth": <0|0|1>, "added": <false|false|true>}}`,
	`{LEVEL, "instance_removed": {"actor": "Foliage", "component": "Pines", "at": PLACE}}`,
	`{LEVEL, "instance_changed": {PART, "at": PLACE, "added": <false|true>, <"to": PLACE|"custom": [<1|3>]|"values": {"a": <1|null>, "b": "x"}>}}`,
	`{LEVEL, "instance_added": {PART, "at": PLACE}}`,
	`{LEVEL, <"instances_cleared": {PART}|"component_removed": {PART}|"component_added": {PART, "mesh": "A"}|"component_synced": {PART, "instances": [{"at": PLACE}]}>}`,
	`{"clock_advanced": {"<play_time|game_time>": NOW}}`,
	`{<"regrowth_checked"|"regrowth_checked"|"shard_started">: {}}`,
	`{LEVEL, "level_entered": {"takeover": <false|false|true>, "by": "<travel|stream_in|shown_again>"}}`,
	`{LEVEL, "level_left": {}}`,
	`{"<slot_saved|slot_saved|slot_deleted>": {SLOT}}`,
	`{LEVEL, "area_placed": {"name": "<Zone|Base>", <"actor": "Cart",|> RESETS, BALL}}`,
	`{LEVEL, <"area_marked": {|"area_removed": {|"area_enabled": {"enabled": <true|false>, >"name": "<Zone|Base>"}}`,
	`{LEVEL, "actor_spawned": {ACTOR, "class": "C", "at": PLACE<|, "parent": "Door"|, "design": {"components": [{"name": "Pines", "mesh": "A", "instances": [{"at": PLACE}]}]}>}}`,
	`{LEVEL, "actor_changed": {ACTOR, <"to": PLACE|"values": {"open": <true|null>, "hp": 3}|"held_by": "<p|>"|"parent": "<Cart|Wolf|>">}}`,
	`{LEVEL, "<actor_destroyed|actor_destroyed|records_dropped>": {ACTOR}}`,
	`{LEVEL, "trigger_placed": {"name": "<Gate|Bed>", "action": "<checkpoint|autosave|automatic>", "fires": "<always|once|once_per_visit>", "cooldown": <0|9>, BALL}}`,
	`{LEVEL, "trigger_<entered|left|used>": {"trigger": "<Gate|Bed>", "pawn": "<x|y>"}}`,
	`{LEVEL, "trigger_<rearmed|removed>": {"trigger": "<Gate|Bed>"}}`,
	`{<"save_<blocked|unblocked|unblocked>": {"name": "boss"}|"checkpoint_requested": {"checkpoint": "c"}|"shard_evicted": {"shard": "<s0|s1>"}>}`,
}

func fromTemplate(t *testing.T, random *rand.Rand, template string, now int) *events.Event {
	text := strings.ReplaceAll(shorthands.Replace(template), "NOW", fmt.Sprint(now))
	for choice.MatchString(text) {
		text = choice.ReplaceAllStringFunc(text, func(options string) string {
			list := strings.Split(options[1:len(options)-1], "|")
			return list[random.IntN(len(list))]
		})
	}
	return servicetest.Event(t, "%s", text)
}

func packedAt(t *testing.T, s *servicetest.Service, name string, seq uint64) ([]byte, uint64) {
	t.Helper()
	data, seq, err := s.Client.Fetch(t.Context(), name, &events.FetchRequest{What: &events.FetchRequest_StateAt{StateAt: seq}})
	if err != nil {
		t.Fatal(err)
	}
	return data, seq
}

// Whatever the events, the live world, a follower of its log, and a snapshot
// with its tail are the same to the byte, and the compactor finishes.
func TestEveryWayToAStateGivesTheSameBytes(t *testing.T) {
	long.Test(t)
	t.Parallel()
	s := servicetest.Start(t, ingest.Options{Tuning: sequencer.Tuning{MinTail: 15, TailFactor: 0.01}})
	follower := mirror.New(t.Context(), s.Client)
	type moment struct {
		world string
		seq   uint64
	}
	live := map[moment][]byte{}
	for seed := range uint64(5) {
		name, random, followed := fmt.Sprint("w", seed), rand.New(rand.NewPCG(seed, 0)), world.New()
		for step := range 250 {
			template := randomEvents[random.IntN(len(randomEvents))]
			if step < 4 {
				template = randomDesign
			}
			event := fromTemplate(t, random, template, step)
			sendOnce(t, s, name, fmt.Sprint("s", random.IntN(2)), event, followed.Epoch)
			data, seq := packedAt(t, s, name, 0)
			live[moment{name, seq}] = data
			var err error
			if followed, err = follower.Current(t.Context(), name, followed); err != nil {
				t.Fatalf("seed %d, following %v: %v", seed, event, err)
			}
			if got, err := snapshot.Pack(followed); err != nil || !bytes.Equal(got, data) {
				t.Fatalf("seed %d: after %v the follower differs at seq %d; %v", seed, event, seq, err)
			}
			if _, err := s.Client.State(t.Context(), name, new(events.StateRequest)); err != nil {
				t.Fatalf("seed %d, after %v: %v", seed, event, err)
			}
		}
	}
	s.Stop()
	s.Resume()
	for at, want := range live {
		if got, _ := packedAt(t, s, at.world, at.seq); !bytes.Equal(got, want) {
			t.Errorf("%v differs when it is rebuilt", at)
		}
	}
}

func sendOnce(t *testing.T, s *servicetest.Service, name, shard string, event *events.Event, epoch uint64) {
	t.Helper()
	once := *s.Client
	once.Patience = 1 // A batch that meets a bug would meet it again.
	if _, err := once.Write(t.Context(), name, &events.Batch{Shard: shard, Epoch: &epoch, Events: []*events.Event{event}}); err != nil {
		t.Fatalf("%s, %v: %v", name, event, err)
	}
	servicetest.AwaitDecided(t, s.Client, name)
}
