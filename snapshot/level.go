package snapshot

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/stored"
	"github.com/coppice/coppice/internal/world"
)

func (wr writer) level(name string, level *world.Level) ([]byte, error) {
	l := &stored.Level{Name: name, Written: level.Written, ResetIn: level.ResetIn}
	if level.AfterLoad {
		l.AfterLoad = 1
	}
	if level.Left != nil {
		l.Left = &stored.Leave{Clocks: storedClocks(level.Left.Clocks), Readings: storedReadings(level.Left.Readings)}
	}
	for _, build := range level.Builds {
		l.Builds = append(l.Builds, storedBuild(build))
	}
	for id := range level.Reset.All() {
		l.ResetAreas = append(l.ResetAreas, &events.AreaReset{Level: id.Level, Name: id.Name})
	}
	for name, a := range level.Areas.All() {
		l.Areas = append(l.Areas, &stored.Area{Name: string(name), Placed: a.Placed, Enabled: a.Enabled, Removed: a.Removed, Mark: a.Mark, Since: a.Since})
	}
	for id, table := range level.Tables.All() {
		t, err := wr.table(name, id, table)
		if err != nil {
			return nil, err
		}
		l.Tables = append(l.Tables, t)
	}
	l.ProtoReflect().SetUnknown(level.Foreign)
	return canonical(l)
}

func (r *reader) level(l *stored.Level) error {
	w := r.w
	for _, t := range l.Tables {
		if err := r.table(l.Name, t); err != nil {
			return err
		}
	}
	for _, a := range l.Areas {
		w.SetArea(l.Name, a.Name, world.Area{Placed: a.Placed, Enabled: a.Enabled, Removed: a.Removed, Mark: a.Mark, Since: a.Since})
	}
	level := w.EditLevel(l.Name)
	level.Written, level.AfterLoad, level.ResetIn, level.Foreign = l.Written, l.AfterLoad != 0, l.ResetIn, l.ProtoReflect().GetUnknown()
	if l.Left != nil {
		level.Left = &world.Leave{Clocks: clocks(l.Left.Clocks), Readings: readings(l.Left.Readings)}
	}
	for _, b := range l.Builds {
		level.Builds = append(level.Builds, build(b))
	}
	for _, area := range l.ResetAreas {
		level.Reset.Set(w.Owner, world.AreaID{Level: area.Level, Name: area.Name}, struct{}{})
	}
	w.MarkUnswept(l.Name)
	return nil
}

func storedBuild(b world.Build) *stored.Build {
	return &stored.Build{Reading: storedReading(b.Reading), Kind: uint32(b.Kind), Left: storedClocks(b.Left)}
}

func build(b *stored.Build) world.Build {
	return world.Build{Reading: reading(b.Reading), Kind: world.BuildKind(b.Kind), Left: clocks(b.Left)}
}
