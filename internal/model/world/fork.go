package world

import "github.com/coppice/coppice/internal/base/cow"

// forkedOrigins is where the identities of a fork's added instances begin, beyond any seq to come.
const forkedOrigins = 1 << 62

// Forked returns a frozen world's state as that of a new world at seq 1: every
// record was written then, and there are no slots, shards or past updates.
func (w *World) Forked() *World {
	fork := &World{Owner: cow.NewOwner(), Seq: 1, Epoch: 1, Rules: w.Rules, Manifest: w.Manifest, Saved: w.Saved}
	fork.Levels, fork.Arrivals, fork.Counts, fork.Readings = cow.Map[Name, *Level]{}, cow.Map[Name, Build]{}, Counts{}, Readings{}
	origins := uint64(forkedOrigins)
	for key, level := range w.Levels.All() {
		name := string(key)
		for id, table := range level.Tables.All() {
			fork.SetTable(name, id, table)
			fork.EditTable(name, id, func(copied *Table) { copied.renumber(table, &origins) })
		}
		for actorName, actor := range level.Actors.All() {
			renumbered := *actor
			renumbered.Seq = 1
			fork.SetActor(name, string(actorName), &renumbered)
		}
		for areaName, area := range level.Areas.All() {
			mark := min(area.Mark, 1)
			fork.SetArea(name, string(areaName), Area{Placed: area.Placed, Enabled: area.Enabled, Removed: area.Removed, Mark: mark, Asked: mark, Seq: 1})
		}
		for triggerName, trigger := range level.Triggers.All() {
			renumbered := *trigger
			if renumbered.Seq, renumbered.Visit = 1, 0; trigger.Visit != level.LastBuild {
				renumbered.Visit = 1 // No visit of the fork has that number.
			}
			fork.SetTrigger(name, string(triggerName), renumbered)
		}
		for id, value := range level.Collections.All() {
			value.Seq = 1
			fork.SetCollectionValue(name, id, value)
		}
		fork.forkVisit(name, level, w.IsAway(name))
	}
	return fork
}

func (t *Table) renumber(from *Table, origins *uint64) {
	for _, list := range Lists {
		for key, record := range from.Records(list).All() {
			if record.Seq = 1; list == Added {
				detail := record.Details()
				*origins++
				detail.Origin, record.Detail = *origins, &detail
			}
			t.Put(list, key, record)
		}
	}
}

func (w *World) forkVisit(name string, from *Level, away bool) {
	level := w.EditLevel(name)
	if level.AfterLoad = from.AfterLoad; from.Left != nil {
		level.Left = &Leave{Clocks: from.Left.Clocks}
	}
	for _, build := range from.Builds {
		// A build acts on what is older than itself: all that the fork began with, and nothing since.
		build.Seq, build.Judged.Seq, build.Previous = 2, 2, 0
		level.Builds = append(level.Builds, build)
	}
	if away {
		w.Present.Set(w.Owner, Name(name), Presence{})
	}
	w.MarkUnswept(name)
}
