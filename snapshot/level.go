package snapshot

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
)

func (wr writer) level(name string, level *world.Level) ([]byte, error) {
	actorPages, err := wr.actors(name, level)
	if err != nil {
		return nil, err
	}
	l := &stored.Level{
		Name: name, Written: level.Written, Changed: level.Changed, ActorsWritten: level.ActorsWritten, ActorPages: actorPages,
		AfterLoad: uint32(level.AfterLoad), LastBuild: level.LastBuild, ResetIn: level.ResetIn,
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
		l.Areas = append(l.Areas, &stored.Area{
			Name: string(name), Placed: a.Placed, Enabled: a.Enabled, Removed: a.Removed, Mark: a.Mark, Since: a.Since, Asked: a.Asked, Seq: a.Seq,
		})
	}
	for name, t := range level.Triggers.All() {
		l.Triggers = append(l.Triggers, &stored.Trigger{
			Name: string(name), Placed: t.Placed, Enabled: t.Enabled, Removed: t.Removed, Fired: t.Fired, FiredAt: t.FiredAt, Visit: t.Visit, Seq: t.Seq,
		})
	}
	for id, c := range level.Collections.All() {
		l.Collections = append(l.Collections, &stored.CollectionValue{Seq: c.Seq, Value: &events.CollectionValue{Collection: id.Collection, Value: c.Value}})
	}
	for id, table := range level.Tables.All() {
		t, err := wr.table(name, id, table)
		if err != nil {
			return nil, err
		}
		l.Tables = append(l.Tables, t)
	}
	l.ProtoReflect().SetUnknown(level.Foreign)
	return codec.Canonical(l)
}

func (r *reader) level(l *stored.Level) error {
	w := r.w
	for _, t := range l.Tables {
		if err := r.table(l.Name, t); err != nil {
			return err
		}
	}
	for _, a := range l.Areas {
		w.SetArea(l.Name, a.Name, world.Area{Placed: a.Placed, Enabled: a.Enabled, Removed: a.Removed, Mark: a.Mark, Since: a.Since, Asked: a.Asked, Seq: a.Seq})
	}
	for _, t := range l.Triggers {
		w.SetTrigger(l.Name, t.Name, world.Trigger{Placed: t.Placed, Enabled: t.Enabled, Removed: t.Removed, Fired: t.Fired, FiredAt: t.FiredAt, Visit: t.Visit, Seq: t.Seq})
	}
	for _, c := range l.Collections {
		id := world.ParameterID{Collection: c.Value.GetCollection(), Name: c.Value.GetValue().GetName()}
		w.SetCollectionValue(l.Name, id, world.CollectionValue{Seq: c.Seq, Value: c.Value.GetValue()})
	}
	if err := r.actors(l); err != nil {
		return err
	}
	level := w.EditLevel(l.Name)
	level.Written, level.Changed, level.ActorsWritten, level.Foreign = l.Written, l.Changed, l.ActorsWritten, l.ProtoReflect().GetUnknown()
	level.AfterLoad, level.LastBuild, level.ResetIn = world.AfterLoad(l.AfterLoad), l.LastBuild, l.ResetIn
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
	return &stored.Build{
		Reading: storedReading(b.Reading), Kind: uint32(b.Kind), Left: storedClocks(b.Left),
		Judged: storedReading(b.Judged), Previous: b.Previous, Reopened: b.Reopened,
	}
}

func build(b *stored.Build) world.Build {
	return world.Build{
		Reading: reading(b.Reading), Kind: world.BuildKind(b.Kind), Left: clocks(b.Left),
		Judged: reading(b.Judged), Previous: b.Previous, Reopened: b.Reopened,
	}
}
