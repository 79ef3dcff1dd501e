package updates

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
)

// move is one level's share of an update's renames.
type move struct {
	renames
	w     *world.World
	from  string
	level *world.Level
	// arrivals wait until everything has left, so that names can swap.
	arrivals *[]func()
}

func (m move) later(arrive func()) { *m.arrivals = append(*m.arrivals, arrive) }

// actorName gives a spawned actor's name no rename: it isn't the design's.
func (m move) actorName(name string) (newLevel, newName string) {
	if record := m.level.Actors.At(world.Name(name)); name == "" || record != nil && record.State.Spawned {
		return m.renames.level(m.from), name
	}
	return m.actor(m.from, name)
}

func (m move) actors() {
	for name, before := range m.level.Actors.All() {
		record := m.withComponentsRenamed(before)
		to, newName := m.actorName(string(name))
		_, newParent := m.actorName(record.State.GetParent())
		if record == before && to == m.from && newName == string(name) && newParent == record.State.GetParent() {
			continue
		}
		moved := *record
		moved.State = proto.CloneOf(record.State)
		if moved.State.Actor = newName; moved.State.Parent != nil {
			moved.State.Parent = &newParent
		}
		m.w.SetActor(m.from, string(name), nil)
		m.later(func() {
			if there := m.w.Level(to).Actors.At(world.Name(newName)); there == nil || there.Seq < moved.Seq {
				m.w.SetActor(to, newName, &moved)
			}
		})
	}
}

// tools has areas and triggers follow their level, or the actor that carries them.
func (m move) tools() error {
	for key, record := range m.level.Areas.All() {
		name, area := string(key), *record
		to, carrier, err := m.toolLevel(area.Placed.GetActor(), area.Placed != nil, func(level string) (string, error) {
			designed, err := m.w.Manifest.Level(level)
			return designed.Area(name).GetActor(), err
		})
		if err != nil {
			return err
		}
		if carrier != area.Placed.GetActor() {
			area.Placed = proto.CloneOf(area.Placed)
			area.Placed.Actor = carrier
		} else if to == m.from {
			continue
		}
		m.w.SetArea(m.from, name, world.Area{})
		m.later(func() {
			if m.w.Level(to).Area(name).Seq < area.Seq {
				m.w.SetArea(to, name, area)
			}
		})
	}
	for key, record := range m.level.Triggers.All() {
		name, trigger := string(key), *record
		to, carrier, err := m.toolLevel(trigger.Placed.GetActor(), trigger.Placed != nil, func(level string) (string, error) {
			designed, err := m.w.Manifest.Level(level)
			return designed.Trigger(name).GetActor(), err
		})
		if err != nil {
			return err
		}
		if carrier != trigger.Placed.GetActor() {
			trigger.Placed = proto.CloneOf(trigger.Placed)
			trigger.Placed.Actor = carrier
		} else if to == m.from {
			continue
		}
		m.w.SetTrigger(m.from, name, world.Trigger{})
		m.later(func() {
			if m.w.Level(to).Trigger(name).Seq < trigger.Seq {
				m.w.SetTrigger(to, name, trigger)
			}
		})
	}
	return nil
}

// toolLevel returns where a tool's record goes and, for one placed in play, its
// carrier's new name. A designed tool goes where today's design has it on a moved actor.
func (m move) toolLevel(carrier string, placed bool, designedCarrier func(level string) (string, error)) (level, newCarrier string, err error) {
	if placed {
		level, newCarrier = m.actorName(carrier)
		return level, newCarrier, nil
	}
	for _, rename := range m.moves[m.from] {
		_, name := m.actor(m.from, rename.From)
		if carrier, err := designedCarrier(rename.ToLevel); err != nil || carrier == name {
			return rename.ToLevel, "", err
		}
	}
	return m.renames.level(m.from), "", nil
}

// movesByLevel lists, for each level, the renames that take an actor out of it.
func movesByLevel(list []*events.Rename) map[string][]*events.Rename {
	moves := map[string][]*events.Rename{}
	for _, rename := range list {
		if rename.ToLevel != "" {
			moves[rename.Level] = append(moves[rename.Level], rename)
		}
	}
	return moves
}
