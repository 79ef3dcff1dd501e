package simulation

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/structpb"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection"
)

func (s *speaker) valuesMend() string {
	whose := pick(s, `"actor": "Rack"`, f(`"actor": %q`, s.actor()), f(`"of_player": %q`, pick(s, players...)))
	return f(`{%s, "values": %s, "reason": "ticket"}`, whose, s.values())
}

// slotMend needs no knowledge of what a slot holds. The step mendSlot goes further.
func (s *speaker) slotMend() string {
	slot := "spring"
	if names := s.now.Slots.Keys(); len(names) > 0 {
		slot = string(pick(s, names...))
	}
	whose := pick(s, f(`"level": %q, "actor": "Radio"`, s.level()), f(`"of_player": %q`, pick(s, players...)))
	return f(`{"slot": %q, %s, "values": %s, "reason": "ticket"}`, slot, whose, s.values())
}

// kept is one record of a state.
type kept struct {
	// named is a mend that names it. It is nil for an area and a trigger.
	named  *events.SlotMended
	values world.Values
	// rest is all else that it holds.
	rest string
}

func dumped(v any) string {
	var lines []string
	dumpValue(&lines, "", reflect.ValueOf(v))
	return strings.Join(lines, "\n")
}

// keptIn lists a state's records, each under a description of where it is.
func keptIn(w *world.World) map[string]kept {
	all := map[string]kept{}
	for name := range w.Players.All() {
		state := w.PlayerState(string(name))
		named := &events.SlotMended{OfPlayer: state.Player}
		all[f("player %s", name)] = kept{named, state.Values, dumped(state.GameRecords)}
	}
	for key, level := range w.Levels.All() {
		for name, record := range level.Actors.All() {
			rest := record.Clone()
			rest.State.Values = nil
			named := &events.SlotMended{Level: string(key), Actor: string(name)}
			all[f("%s actor %s", key, name)] = kept{named, record.State.Values, dumped(rest)}
		}
		for name, area := range level.Areas.All() {
			all[f("%s area %s", key, name)] = kept{rest: dumped(area)}
		}
		for name, trigger := range level.Triggers.All() {
			all[f("%s trigger %s", key, name)] = kept{rest: dumped(trigger)}
		}
		for id, table := range level.Tables.All() {
			addInstances(all, string(key), id, table)
		}
	}
	return all
}

func addInstances(all map[string]kept, level string, id world.TableID, table *world.Table) {
	for _, list := range world.Lists {
		for key, record := range table.Records(list).All() {
			named := &events.SlotMended{
				Level: level, Actor: id.Actor, Component: id.Component, Mesh: id.Mesh,
				At: key.At.Slice(), Nth: key.Nth, Added: list == world.Added,
			}
			rest := record.Details()
			rest.Values = nil
			values := record.Details().Values
			record.Detail = &rest
			all[f("%s instance %v %d %v %d", level, id, list, key.At, key.Nth)] = kept{named, values, dumped(record)}
		}
	}
}

func (r *run) slotNow(t *rapid.T, name string) *world.World {
	now := r.plain.now()
	w, err := projection.SlotUnderToday(now, r.plain, now.Slots.At(world.Name(name)))
	must(t, err)
	return w
}

// recordAmong draws one of some records, or now and then the chest, which may have none.
func (s *speaker) recordAmong(all map[string]kept) (site string, e *events.SlotMended) {
	sites := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(site string) bool { return all[site].named == nil })
	if len(sites) == 0 || s.oneIn(5) {
		e = &events.SlotMended{Level: s.build.chestLevel(), Actor: s.build.chest}
		return f("%s actor %s", e.Level, e.Actor), e
	}
	site = pick(s, sites...)
	return site, proto.CloneOf(all[site].named)
}

func (r *run) mendValues(t *rapid.T) {
	s := r.speaker(t)
	r.send(t, "desk", s.event(kinds.ValuesMended.Kind, s.level()))
}

// mendSlot edits or drops a record in a slot, and holds that nothing else changes (V7).
func (r *run) mendSlot(t *rapid.T) {
	s := r.speaker(t)
	if s.now.Slots.Len() == 0 {
		r.send(t, "desk", kinds.SlotSaved.New(&events.SlotSaved{Slot: "spring"}))
		return
	}
	slot := string(pick(s, s.now.Slots.Keys()...))
	before := keptIn(r.slotNow(t, slot))
	site, e := s.recordAmong(before)
	_, recorded := before[site]
	e.Slot = slot
	e.Reason = "ticket"
	e.Drop = recorded && s.oneIn(3)
	// No other record has this value.
	ticket := structpb.NewStringValue(f("%s %d", r.world, s.now.Seq))
	if !e.Drop {
		e.Values = world.Values{"ticket": ticket}
	}
	r.send(t, "desk", kinds.SlotMended.New(e))
	if r.plain.w.Seq == s.now.Seq || r.plain.facts[s.now.Seq+1].GetSlotMended() == nil {
		if e.Drop || e.Component != "" || e.OfPlayer != "" { // Only an actor may be in no state to take values.
			t.Fatalf("the mend of %s was left out", site)
		}
		return
	}
	if diff := cmp.Diff(dumped(s.now.Levels), dumped(r.plain.states[s.now.Seq+1].Levels)); diff != "" {
		t.Fatalf("the mend of a slot changes the present:\n%s", diff)
	}
	checkMended(t, site, e, before, keptIn(r.slotNow(t, slot)))

	if s.oneIn(2) {
		pick(s, r.update, r.regrid, r.trim)(t)
	}
	if !e.Drop {
		r.checkTicket(t, slot, ticket)
	}
	if s.oneIn(2) {
		r.checkLoad(t, slot)
	}
}

func checkMended(t *rapid.T, site string, e *events.SlotMended, before, after map[string]kept) {
	want := maps.Clone(before)
	switch _, recorded := before[site]; {
	case !recorded:
		want[site] = kept{after[site].named, e.Values, after[site].rest}
	case !e.Drop:
		want[site] = kept{before[site].named, before[site].values.With(e.Values), before[site].rest}
	case e.Component != "" || e.OfPlayer != "":
		delete(want, site)
	default:
		delete(want, site)
		// What belongs to the actor may go or come loose, in its home too.
		for other, k := range before {
			mayBelong := k.named == nil || k.named.Actor == e.Actor || strings.Contains(k.rest, f("%q", e.Actor))
			if other != site && mayBelong {
				delete(want, other)
				delete(after, other)
			}
		}
	}
	if diff := cmp.Diff(after, want, protocmp.Transform(), cmp.AllowUnexported(kept{})); diff != "" {
		t.Fatalf("after the mend of %s, the slot (-) isn't as it should be (+):\n%s", site, diff)
	}
}

// checkTicket holds that just one record of a slot has a value.
func (r *run) checkTicket(t *rapid.T, slot string, ticket *structpb.Value) {
	var sites []string
	for site, k := range keptIn(r.slotNow(t, slot)) {
		if proto.Equal(k.values["ticket"], ticket) {
			sites = append(sites, site)
		}
	}
	if len(sites) != 1 {
		t.Fatalf("the mended value is in %q", sites)
	}
}

// checkLoad holds that a slot loads as the state verb shows it.
func (r *run) checkLoad(t *rapid.T, slot string) {
	request := &events.StateRequest{Slot: slot, WithAllPlayers: true, WithDesign: true}
	want, err := r.client.State(r.ctx, r.world, request)
	must(t, err)
	seq := r.plain.w.Seq + 1
	r.send(t, "desk", kinds.SlotLoaded.New(&events.SlotLoaded{Slot: slot}))
	got := shown(t, r.plain, r.plain.states[seq])
	dropVisits(got)
	dropVisits(want)
	// A load begins an epoch, and times the removals that were untimed (G10).
	diff := cmp.Diff(got, want, protocmp.Transform(),
		protocmp.IgnoreFields(want, "seq", "epoch", "real_time"),
		protocmp.IgnoreFields(new(events.InstanceState), "removed_at"))
	if diff != "" {
		t.Fatalf("the loaded slot (-) differs from what was shown (+):\n%s", diff)
	}
}

// dropVisits takes out of a state what a load's new visit may end (T5), and the levels that then list nothing.
func dropVisits(state *events.State) {
	for _, level := range state.Levels {
		level.ResetAreas = nil
		for _, trigger := range level.Triggers {
			trigger.Triggered = false
		}
		level.Triggers = slices.DeleteFunc(level.Triggers, func(trigger *events.TriggerState) bool {
			return proto.Equal(trigger, &events.TriggerState{Trigger: trigger.Trigger})
		})
	}
	state.Levels = slices.DeleteFunc(state.Levels, func(level *events.LevelState) bool {
		return proto.Equal(level, &events.LevelState{Level: level.Level})
	})
}
