package things

import (
	"iter"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
)

// ChangedSites yields the sites whose records may differ between two frozen worlds. It skips what they share,
// so between two moments of one fold it costs by the writes, and otherwise by the records.
func ChangedSites(a, b *world.World) iter.Seq[undo.Site] {
	return func(yield func(undo.Site) bool) {
		for level := range cow.Diff(a.Levels, b.Levels) {
			name := string(level.Key)
			for site := range levelSites(name, a.Level(name), b.Level(name)) {
				if !yield(site) {
					return
				}
			}
		}
		for _, key := range changedGameRecords(a.GameRecords, b.GameRecords) {
			if !yield(undo.Site{Kind: undo.GameRecord, Value: world.ParameterID{Name: key}}) {
				return
			}
		}
		for player := range cow.Diff(a.Players, b.Players) {
			if !yield(undo.Site{Kind: undo.Player, Value: world.ParameterID{Name: string(player.Key)}}) {
				return
			}
		}
	}
}

// Sites yields those of all of a world's records.
func Sites(w *world.World) iter.Seq[undo.Site] { return ChangedSites(new(world.World), w) }

func levelSites(name string, a, b *world.Level) iter.Seq[undo.Site] {
	return func(yield func(undo.Site) bool) {
		var few []undo.Site
		for actor := range cow.Diff(a.Actors, b.Actors) {
			few = append(few, undo.ActorSite(name, string(actor.Key)))
		}
		for area := range cow.Diff(a.Areas, b.Areas) {
			few = append(few, undo.ToolSite(undo.Area, name, string(area.Key)))
		}
		for trigger := range cow.Diff(a.Triggers, b.Triggers) {
			few = append(few, undo.ToolSite(undo.Trigger, name, string(trigger.Key)))
		}
		for value := range cow.Diff(a.Collections, b.Collections) {
			few = append(few, undo.Site{Kind: undo.Parameter, Level: name, Value: value.Key})
		}
		for _, site := range few {
			if !yield(site) {
				return
			}
		}
		for table := range cow.Diff(a.Tables, b.Tables) {
			for site := range tableSites(name, table.Key, table.Old, table.New) {
				if !yield(site) {
					return
				}
			}
		}
	}
}

// tableSites takes two versions of a table, either of which may be nil.
func tableSites(level string, id world.TableID, a, b *world.Table) iter.Seq[undo.Site] {
	return func(yield func(undo.Site) bool) {
		isInPlay := a != nil && a.InPlay || b != nil && b.InPlay
		if isInPlay && !yield(undo.Site{Kind: undo.Component, Level: level, Table: id}) {
			return
		}
		for _, list := range world.Lists {
			for record := range world.DiffRecords(a.Records(list), b.Records(list)) {
				if !yield(undo.InstanceSite(level, id, list, record.Key)) {
					return
				}
			}
		}
	}
}

// changedGameRecords lists, in order, the keys of the records that two lists don't share.
func changedGameRecords(a, b []*events.GameRecord) (keys []string) {
	if slices.Equal(a, b) {
		return nil
	}
	count := map[*events.GameRecord]int{}
	for _, record := range slices.Concat(a, b) {
		count[record]++
	}
	for record, lists := range count {
		if lists == 1 {
			keys = append(keys, record.Key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Recorded returns the thing at a site, and reports whether the world holds anything of it there.
// That may read as no record, if it is the copy of a designed tool.
func (v *View) Recorded(site undo.Site) (Thing, bool) {
	t, ok := v.At(site)
	return t, ok && (t.HasRecord() || t.Seq() != 0)
}

// Put writes a thing's record at its site, as it is. It is for a world that is only looked at, and that nobody logs.
func Put(w *world.World, t *Thing) error {
	switch t.Kind {
	case undo.Actor:
		if t.Actor.IsVisitor() {
			w.SetActor(t.Actor.State.Home, t.Table.Actor, world.Absence(t.Actor.Seq, t.Table.Actor, t.Level))
		}
		w.SetActor(t.Level, t.Table.Actor, t.Actor)
	case undo.Instance, undo.Component:
		return putInTable(w, t)
	case undo.Area:
		w.SetArea(t.Level, t.Value.Name, t.Area)
	case undo.Trigger:
		w.SetTrigger(t.Level, t.Value.Name, t.Trigger)
	case undo.Parameter:
		w.SetCollectionValue(t.Level, t.Value, t.Parameter)
	case undo.GameRecord:
		w.GameRecords = world.WithGameRecord(w.GameRecords, t.GameRecord)
	case undo.Player:
		record, err := world.NewPlayer(w.Seq, t.Player)
		w.SetPlayer(t.Value.Name, record)
		return err
	}
	return nil
}

func putInTable(w *world.World, t *Thing) error {
	binding, err := w.Bind(t.Level, t.Table.Actor, t.Table.Component)
	w.EditTable(t.Level, t.Table, func(table *world.Table) {
		switch {
		case t.InPlay != nil:
			table.Basis = world.Basis{CustomCount: int(t.InPlay.CustomCount)}
			table.Whole = true
			table.InPlay = true
		case table.InPlay || table.Len() > 0:
		case t.Whole != nil:
			table.Basis = *t.Whole
			table.Whole = true
		case binding.Design != nil && binding.Design.Mesh == t.Table.Mesh:
			table.Basis = binding.Basis()
		}
		if t.Kind == undo.Instance {
			table.Put(t.List, t.Key, t.Record)
		}
	})
	return err
}
