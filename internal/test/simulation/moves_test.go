package simulation

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Only the west cell has the boat and what it carries, so their names are free in the others.
const (
	helm = `{"name": "Helm", "action": "autosave", "actor": "Boat"}`
	deck = `{"name": "Deck", "resets": "on_revisit", "actor": "Boat",
		"shapes": [{"sphere": {"center": [400, 0, 0], "radius": 5}}]}`
)

func (b build) boat() []string {
	return []string{
		f(`{"name": "Boat", "class": "BP_Boat", "at": [100, 0, 0], "values": {"gold": 50}, "targets": %s,
			"components": [{"name": "Nets", "mesh": "SM_Net", "instances": [{"at": [%g, 0, 0]}, {"at": [300, 0, 0]}]}]}`,
			b.radioTargets(), places[0]+b.nudge),
		`{"name": "Oar", "at": [300, 0, 0], "parent": "Boat"}`,
	}
}

func travellers(b build) []string { return []string{"Boat", "Boat", b.chest, "Barn", "Cart", "Oar"} }

// aim has a move mostly start where its actor is, and never lead to the same level.
func (s *speaker) aim(event *events.Event, move *events.ActorMoved) {
	levels := s.build.levels()
	if at := whereStanding(s.t, s.now, levels, move.Actor); len(at) > 0 && !s.oneIn(6) {
		event.Level = pick(s, at...)
	}
	if move.ToLevel == event.Level {
		move.ToLevel = levels[(slices.Index(levels, event.Level)+1)%len(levels)]
	}
}

func whereStanding(t *rapid.T, w *world.World, levels []string, name string) (at []string) {
	for _, level := range levels {
		actor, err := w.FindActor(level, name)
		must(t, err)
		if actor.Stands() {
			at = append(at, level)
		}
	}
	return at
}

// travel moves an actor, which must neither make one nor lose one (M1), and then plays where it has gone.
func (r *run) travel(t *rapid.T) {
	s := r.speaker(t)
	event := s.event(kinds.ActorMoved.Kind, s.level())
	event.Player = pick(s, r.players...)
	move := event.GetActorMoved()
	before := r.plain.now()
	r.send(t, pick(s, shards...), event)
	for _, name := range travellers(r.build) {
		was := whereStanding(t, before, r.build.levels(), name)
		is := whereStanding(t, r.plain.now(), r.build.levels(), name)
		if len(was) != len(is) {
			t.Fatalf("%s stood in %v, and after %v stands in %v", name, was, event, is)
		}
	}

	next := new(events.Event)
	parse(t, pick(s,
		`{"timeline_changed": {"actor": "Boat", "component": "Dial", "playing": true}}`,
		`{"instance_removed": {"actor": "Boat", "component": "Nets", "at": [100, 0, 0]}}`,
		f(`{"actor_changed": {"actor": %q, "values": %s}}`, move.Actor, s.values()),
		f(`{"actor_destroyed": {"actor": %q}}`, move.Actor),
		f(`{"actor_spawned": {"actor": "Cart", "class": "BP_Cart", "at": %s, "parent": %q}}`, s.at(), move.Actor),
	), next)
	next.Level = move.ToLevel
	next.Player = pick(s, r.players...)
	r.send(t, pick(s, shards...), next)
}

// checkVisitors holds that a placed actor outside its home is absent there, and so is in one level (M2).
func checkVisitors(t *rapid.T, w *world.World) {
	for name, level := range w.Levels.All() {
		for actor, record := range level.Actors.All() {
			if !record.IsVisitor() {
				continue
			}
			if there, _ := w.Visitor(record.State.Home, string(actor)); there != string(name) {
				t.Fatalf("%s is in %s, but its home %s has it in %q", actor, name, record.State.Home, there)
			}
		}
	}
}

// checkUIDs holds that each added instance with a uid is found by it (I15).
func checkUIDs(t *rapid.T, w *world.World) {
	for name, level := range w.Levels.All() {
		for id, table := range level.Tables.All() {
			for key, record := range table.Records(world.Added).All() {
				uid := record.Detail.UID
				found, ok := table.AddedWithUID(uid)
				if uid != "" && (!ok || table.Records(world.Added).At(found).Detail.UID != uid) {
					t.Fatalf("%v of %v in %s isn't found by its uid %s", key, id, name, uid)
				}
			}
		}
	}
}
