package records

import (
	"cmp"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// triggers are what play did to a level's triggers, firings included.
type triggers struct{}

func (triggers) owns() []string { return []string{"Triggers"} }

func (triggers) fork(f *forking, name string, from *world.Level) {
	for trigger, record := range from.Triggers.All() {
		renumbered := *record
		renumbered.Seq = forkSeq
		switch {
		case !record.Fired:
		case record.Visit == from.LastBuild:
			renumbered.Visit = f.builds[name]
		default:
			renumbered.Visit = world.PastVisit
		}
		f.w.SetTrigger(name, string(trigger), renumbered)
	}
}

func (triggers) write(_ Sink, _ string, from *world.Level, into *stored.Level) error {
	for name, t := range from.Triggers.All() {
		into.Triggers = append(into.Triggers, storeTrigger(string(name), t))
	}
	return nil
}

func (triggers) read(r *Reader, from *stored.Level) error {
	for _, t := range from.Triggers {
		r.World.SetTrigger(from.Name, t.Name, readTrigger(t))
	}
	return nil
}

// rename has a trigger follow its level, or the actor that carries it.
func (triggers) rename(m move) error {
	for key, record := range m.level.Triggers.All() {
		name, trigger := string(key), *record
		to, carrier, err := m.tool(events.Renamed_trigger, name, trigger.Placed.GetActor(), trigger.Placed != nil)
		if err != nil {
			return err
		}
		if to.Level == m.from && to.Name == name && carrier == trigger.Placed.GetActor() {
			continue
		}
		if trigger.Placed != nil {
			trigger.Placed = proto.CloneOf(trigger.Placed)
			trigger.Placed.Name = to.Name
			trigger.Placed.Actor = carrier
		}
		m.w.SetTrigger(m.from, name, world.Trigger{})
		m.later(func() {
			if m.w.Level(to.Level).Trigger(to.Name).Seq < trigger.Seq {
				m.w.SetTrigger(to.Level, to.Name, trigger)
			}
		})
	}
	return nil
}

// reset has a trigger go by its actor or, without one, by the middle of its shapes.
func (triggers) reset(r *Restart) error {
	designed, err := r.World.Manifest.Level(r.Level)
	if err != nil {
		return err
	}
	for name, record := range r.level().Triggers.All() {
		given := cmp.Or(record.Placed, designed.Trigger(string(name)))
		kept, err := r.keepsTool(given.GetActor(), given.GetShapes(), "")
		if err != nil {
			return err
		}
		if !kept && r.isOlder(record.Seq) {
			r.Draft.ResetTool(r.Level, decision.TriggerTool, string(name), record.Seq)
		}
	}
	return nil
}

func (triggers) show(p *page, level *world.Level) error {
	for name, record := range entries(p, level.Triggers) {
		trigger, err := p.w.FindTrigger(p.name, string(name))
		if err != nil {
			return err
		}
		state := &events.TriggerState{Placed: record.Placed, Enabled: record.Enabled, Triggered: trigger.Triggered, Removed: record.Removed}
		stray, err := p.w.IsStray(p.name, world.Attachment{Owner: record.Placed.GetActor(), Kind: world.CarriedTrigger})
		if err != nil {
			return err
		}
		if stray {
			state.Placed = record.Detached().Placed
		}
		if ready, cooling := trigger.ReadyAt(p.w.Clocks.Play); cooling {
			state.ReadyAt = &ready
		}
		if state.SizeVT() > 0 {
			state.Trigger = string(name)
			add(p, &p.out.Triggers, state)
		}
	}
	return nil
}
