package simulation

import (
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/coppice/coppice/areas"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// readClock moves the clock on just enough that no two batches share a time.
func (r *run) readClock() (time.Time, time.Duration) {
	r.machine.Pass(time.Microsecond)
	return r.machine.Read()
}

// lifetime returns the field that makes a thing expire, or nothing.
func (s *speaker) lifetime() string {
	return pick(s, ``, `, "expires_after": 20`, `, "expires_after": 100`)
}

func (r *run) useRealTime(t *rapid.T) {
	setRules := new(events.Event)
	settings := `"reset_clock": "real_time", "instances": {"regrow_after": 60, "restore_after": 30}`
	parse(t, `{"rules_set": `+rules(settings)+`}`, setRules)
	r.send(t, "designer", setRules)
}

// wait lets real time pass with nobody playing (X4).
func (r *run) wait(t *rapid.T) {
	seconds := pick(r.speaker(t), 25, 70, 2, 1000)
	t.Logf("wait for %d s", seconds)
	before := r.plain.now()
	r.machine.Pass(time.Duration(seconds) * time.Second)
	r.follow(t)

	if r.prompt && before.Rules.ResetClock() == events.Clock_real_time {
		wall, _ := r.machine.Read()
		const slack = 0.01 // The clock has moved on a little since the compactor looked.
		checkNothingOverdue(t, r.plain.now(), r.plain.now().RealTimeAt(wall.UnixMicro())-slack)
		checkReadingsLeadToSomething(t, r.plain.facts[before.Seq+1:])
	}
	// Without a write, a restart would take the wait for a stop.
	r.send(t, "desk", kinds.ClockAdvanced.New(&events.ClockAdvanced{PlayTime: new(before.Clocks.Play)}))
}

func checkReadingsLeadToSomething(t *rapid.T, facts []*events.Event) {
	if len(facts) > 0 && facts[len(facts)-1].GetClockAdvanced() != nil {
		t.Fatalf("a reading was logged with nothing due: %v", facts)
	}
}

// checkNothingOverdue looks at every record, without an index.
func checkNothingOverdue(t *rapid.T, w *world.World, now float64) {
	for key, level := range w.Levels.All() {
		name := string(key)
		check := func(thing world.Name, expiresAt *float64, actor string) {
			if expiresAt != nil && *expiresAt <= now && !isHeld(t, w, name, actor) {
				t.Fatalf("%s in %s is still there at %g, after %g", thing, name, now, *expiresAt)
			}
		}
		for actor, record := range level.Actors.All() {
			check(actor, record.State.ExpiresAt, string(actor))
		}
		for area, record := range level.Areas.All() {
			if record.Placed != nil {
				check(area, record.Placed.ExpiresAt, record.Placed.Actor)
			}
		}
		checkNoInstanceOverdue(t, w, name, now)
	}
}

func checkNoInstanceOverdue(t *rapid.T, w *world.World, level string, now float64) {
	cover, err := new(areas.Atlas).Over(w, level)
	must(t, err)
	for id, table := range w.Level(level).Tables.All() {
		binding, err := w.Bind(level, id.Actor, id.Component)
		must(t, err)
		if table.Whole || binding.Status(id, table) != world.Applies {
			continue
		}
		for key, record := range table.Records(world.Designed).All() {
			since := record.ChangedAt()
			after := binding.Settings.RestoreAfter(id.Mesh)
			if record.Removed {
				since = record.RemovedAt
				after = binding.Settings.RegrowAfter(id.Mesh)
			}
			_, held := cover.Holder(areas.Subject{At: key.At, Instance: true, Actor: binding.Described()})
			if after > 0 && since+after <= now && !held {
				t.Fatalf("%v at %v in %s is not back at %g, after %g", id, key.At, level, now, since+after)
			}
		}
	}
}

// checkExpired holds that nothing expires early, or from a player's hands (X7).
func checkExpired(t *rapid.T, before *world.World, fact *events.Event) {
	now, _ := before.Clocks.Read(before.Rules.ResetClock())
	mustStay := func(entry *events.UndoneActor) bool {
		expiresAt := before.Level(fact.Level).Actors.At(world.Name(entry.Actor)).State.ExpiresAt
		return expiresAt == nil || *expiresAt > now || isHeld(t, before, fact.Level, entry.Actor)
	}
	if slices.ContainsFunc(fact.GetActorsReset().Actors, mustStay) {
		t.Fatalf("%v takes an actor that must stay at %g", fact, now)
	}
}
