// Package regrow knows which removed instances are due, and which are held (G1 to G10).
//
// The package serves Coppice's own programs; its parameters are internal types.
package regrow

import (
	"github.com/coppice/coppice/areas"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
)

// Index keeps one world's removals in the order of their times. It is only a
// cache: it takes any frozen state of that world, and catches up by comparing it
// with the last one that it saw. Its zero value is ready, and it is not safe for
// concurrent use.
type Index struct {
	levels map[string]*levelIndex
}

type levelIndex struct {
	// What the queues were last brought up to.
	level  *world.Level
	rules  *settings.Rules
	design design.Hash
	cover  areas.Cover

	// queues are in the order of their tables.
	queues []*queue
}

// Owed returns the reading on which a level's instances may regrow without a
// build: the latest that it saw while in play (G3 to G5). Its Seq is 0 if there is none.
func Owed(w *world.World, level string) world.Reading {
	clock := w.Rules.ResetClock()
	if !w.IsAway(level) {
		return w.Readings.On(clock)
	}
	if left := w.Level(level).Left; left != nil {
		return left.Readings.On(clock)
	}
	return world.Reading{}
}

// Due adds to draft the level's removals that are older than a reading, due by
// it and not held, and reports whether there are more than most. With none due it
// costs the same however many removals there are.
func (x *Index) Due(w *world.World, level string, cover areas.Cover, reading world.Reading, most int, draft *decision.Draft) (more bool, err error) {
	now, ok := reading.Clocks.Read(w.Rules.ResetClock())
	if !ok {
		return false, nil
	}
	if x.levels[level] == nil {
		if x.levels == nil {
			x.levels = map[string]*levelIndex{}
		}
		x.levels[level] = new(levelIndex)
	}
	l := x.levels[level]
	if err := l.catchUp(w, level, cover); err != nil {
		delete(x.levels, level)
		return false, err
	}
	why := decision.Why{Level: level, Cause: events.Cause_regrowth}
	for _, q := range l.queues {
		for change := range q.due(now, cover) {
			if change.Record.Seq >= reading.Seq {
				continue
			} else if most--; most < 0 {
				return true, nil
			}
			draft.Undo(why, change)
		}
	}
	return false, nil
}

func (l *levelIndex) catchUp(w *world.World, name string, cover areas.Cover) error {
	if hash := w.Manifest.DesignHash(name); l.design != hash {
		// An actor's class or tags may have changed, and with them what holds its instances.
		*l = levelIndex{design: hash}
	}
	if level := w.Level(name); l.level != level || l.rules != w.Rules {
		if err := l.follow(w, name); err != nil {
			return err
		}
		l.level, l.rules = level, w.Rules
	}
	for bounds := range cover.Released(l.cover) {
		for _, q := range l.queues {
			q.release(bounds)
		}
	}
	l.cover = cover.Unindexed()
	return nil
}

// follow keeps a queue for just those tables whose removals can fall due (G1, G8).
func (l *levelIndex) follow(w *world.World, name string) error {
	known := make(map[world.TableID]*queue, len(l.queues))
	for _, q := range l.queues {
		known[q.change.Table] = q
	}
	l.queues = nil
	for id, table := range w.Level(name).Tables.All() {
		binding, err := w.Bind(name, id.Actor, id.Component)
		if err != nil {
			return err
		}
		status, after := binding.Status(id, table), binding.Settings.RegrowAfter(id.Mesh)
		if after == 0 || table.Whole || status == world.Dormant || status == world.OtherMesh {
			continue
		}
		q := known[id]
		if q == nil {
			q = newQueue()
		}
		q.after, q.actor = after, binding.Described()
		q.change = decision.Change{Table: id, Basis: binding.Design, Applies: status == world.Applies}
		q.follow(table)
		l.queues = append(l.queues, q)
	}
	return nil
}
