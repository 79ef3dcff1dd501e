package records

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// areas are what play did to a level's reset areas, and which of them reset in its latest build.
type areas struct{}

func (areas) owns() []string { return []string{"Areas", "Lingering", "Reset", "ResetIn"} }

func (areas) fork(f *forking, name string, from *world.Level) {
	for area, record := range from.Areas.All() {
		f.w.SetArea(name, string(area), forkArea(record))
	}
	for id, record := range from.Lingering.All() {
		cow.Set(&f.w.EditLevel(name).Lingering, f.w.Owner, id, new(forkArea(record)))
	}
}

func forkArea(record *world.Area) world.Area {
	mark := min(record.Mark, forkSeq)
	return world.Area{
		Placed: record.Placed, Carriage: record.Carriage, Enabled: record.Enabled, Removed: record.Removed,
		Mark: mark, Asked: mark, Seq: forkSeq,
	}
}

func (areas) write(_ Sink, _ string, from *world.Level, into *stored.Level) error {
	for name, a := range from.Areas.All() {
		into.Areas = append(into.Areas, storeArea(string(name), a))
	}
	for id, a := range from.Lingering.All() {
		into.LingeringAreas = append(into.LingeringAreas, &stored.LingeringArea{Level: id.Level, Area: storeArea(id.Name, a)})
	}
	into.ResetIn = from.ResetIn
	for id := range from.Reset.All() {
		into.ResetAreas = append(into.ResetAreas, &events.AreaReset{Level: id.Level, Name: id.Name})
	}
	return nil
}

func (areas) read(r *Reader, from *stored.Level) error {
	for _, a := range from.Areas {
		r.World.SetArea(from.Name, a.Name, readArea(a))
	}
	level := r.World.EditLevel(from.Name)
	for _, a := range from.LingeringAreas {
		if a.Area != nil {
			cow.Set(&level.Lingering, r.World.Owner, world.AreaID{Level: a.Level, Name: a.Area.Name}, new(readArea(a.Area)))
		}
	}
	level.ResetIn = from.ResetIn
	for _, area := range from.ResetAreas {
		cow.Set(&level.Reset, r.World.Owner, world.AreaID{Level: area.Level, Name: area.Name}, struct{}{})
	}
	return nil
}

// rename has an area follow its level, or the actor that carries it.
func (areas) rename(m move) error {
	renameLingering(m)
	for key, record := range m.level.Areas.All() {
		name, area := string(key), *record
		to, carrier, err := m.tool(events.Renamed_area, name, area.Placed.GetActor(), area.Placed != nil)
		if err != nil {
			return err
		}
		if to.Level == m.from && to.Name == name && carrier == area.Placed.GetActor() {
			continue
		}
		if area.Placed != nil {
			area.Placed = proto.CloneOf(area.Placed)
			area.Placed.Name = to.Name
			area.Placed.Actor = carrier
		}
		m.w.SetArea(m.from, name, world.Area{})
		m.later(func() {
			if m.w.Level(to.Level).Area(to.Name).Seq < area.Seq {
				m.w.SetArea(to.Level, to.Name, area)
			}
		})
	}
	return nil
}

func renameLingering(m move) {
	for id, record := range m.level.Lingering.All() {
		host, name := m.renames.level(id.Level), id.Name
		if record.Placed == nil {
			renamed := m.thing(grid.Thing{Of: events.Renamed_area, Level: id.Level, Name: id.Name})
			host, name = renamed.Level, renamed.Name
		}
		if host == id.Level && name == id.Name && m.to() == m.from {
			continue
		}
		cow.Delete(&m.w.EditLevel(m.from).Lingering, m.w.Owner, id)
		if host == m.to() { // The two levels have become one, whose own build has been.
			continue
		}
		m.later(func() {
			cow.Set(&m.w.EditLevel(m.to()).Lingering, m.w.Owner, world.AreaID{Level: host, Name: name}, record)
		})
	}
}

// reset keeps enabled never areas placed in play, and whatever goes with a
// kept actor or place. Other designed areas are on and unmarked again.
func (areas) reset(r *Restart) error {
	designed, err := r.World.Manifest.Level(r.Level)
	if err != nil {
		return err
	}
	for name, record := range r.level().Areas.All() {
		live := world.LiveArea{Described: record.Placed, Area: *record}
		var kept bool
		switch {
		case record.Placed != nil && record.Placed.Resets == events.Resets_never && live.IsOn() && r.HonoursNever:
			kept = true
		case record.Placed != nil:
			kept, err = r.keepsTool(record.Placed.Actor, record.Placed.Shapes, string(name))
		case record.Removed:
			given := designed.Area(string(name))
			kept, err = r.keepsTool(given.GetActor(), given.GetShapes(), string(name))
		}
		if err != nil {
			return err
		}
		if !kept && r.isOlder(record.Seq) {
			r.ResetArea(string(name))
		}
	}
	return nil
}

func (areas) show(p *page, level *world.Level) error {
	for name, area := range entries(p, level.Areas) {
		if area.Placed == nil && area.Enabled == nil && area.Mark == 0 && !area.Removed {
			continue
		}
		state := &events.AreaState{
			Name: string(name), Placed: area.Placed, Enabled: area.Enabled, Marked: area.Mark != 0, Removed: area.Removed,
		}
		stray, err := p.w.IsStray(p.name, world.Attachment{Owner: area.Placed.GetActor(), Kind: world.CarriedArea})
		if err != nil {
			return err
		}
		if stray {
			state.Placed = area.Detached().Placed
		}
		add(p, &p.out.Areas, state)
	}
	for id := range entries(p, level.Reset) {
		add(p, &p.out.ResetAreas, &events.AreaReset{Level: id.Level, Name: id.Name})
	}
	return nil
}
