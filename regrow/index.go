// Package regrow knows which removed and changed instances are due, and which are held (G1 to G10, X5).
//
// The package serves Coppice's own programs; its parameters are internal types.
package regrow

import (
	"math"

	"github.com/coppice/coppice/areas"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
)

// Index keeps one world's removals in the order of their times. It is only a
// cache: it takes any frozen state of that world, and catches up with what has
// changed since the last one that it saw. Its zero value is ready, and it is not safe for
// concurrent use.
type Index struct {
	// GiveWay, if set, is called now and then while the index takes in a great many removals.
	GiveWay func()

	levels map[string]*levelIndex
	// taken counts the removals and changes that the queues have taken in.
	taken int
}

// takenPerSlice is what the queues take in within a few milliseconds.
const takenPerSlice = 4096

func (x *Index) countTaken() {
	x.taken++
	if x.taken%takenPerSlice == 0 && x.GiveWay != nil {
		x.GiveWay()
	}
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
// build: the latest that it saw while in play (G3 to G5) or, on real_time, the latest of all (X4).
// Its Seq is 0 if there is none.
func Owed(w *world.World, level string) world.Reading {
	clock := w.Rules.ResetClock()
	if !w.IsAway(level) || clock == events.Clock_real_time {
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
	l, err := x.of(w, level, cover)
	if err != nil {
		return false, err
	}
	for _, q := range l.queues {
		why := decision.Why{Level: level, Cause: q.cause}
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

// Next returns the earliest reading at which one of a level's instances is due and not held, or else infinity.
func (x *Index) Next(w *world.World, level string, cover areas.Cover) (float64, error) {
	l, err := x.of(w, level, cover)
	if err != nil {
		return 0, err
	}
	next := math.Inf(1)
	for _, q := range l.queues {
		next = min(next, q.next(cover))
	}
	return next, nil
}

// of returns a level's index, up to date.
func (x *Index) of(w *world.World, level string, cover areas.Cover) (*levelIndex, error) {
	if x.levels[level] == nil {
		if x.levels == nil {
			x.levels = map[string]*levelIndex{}
		}
		x.levels[level] = new(levelIndex)
	}
	l := x.levels[level]
	if err := l.catchUp(w, level, cover, x.countTaken); err != nil {
		delete(x.levels, level)
		return nil, err
	}
	return l, nil
}

func (l *levelIndex) catchUp(w *world.World, name string, cover areas.Cover, taken func()) error {
	if hash := w.Manifest.DesignHash(name); l.design != hash {
		// An actor's class or tags may have changed, and with them what holds its instances.
		*l = levelIndex{design: hash}
	}
	if level := w.Level(name); l.level != level || l.rules != w.Rules {
		if err := l.follow(w, name, taken); err != nil {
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

// queueID names a table's queue of removals, or that of its changes.
type queueID struct {
	table world.TableID
	cause events.Cause_Value
}

// follow keeps a queue for just those tables whose removals or changes can fall due (G1, G8, X5).
func (l *levelIndex) follow(w *world.World, name string, taken func()) error {
	known := make(map[queueID]*queue, len(l.queues))
	for _, q := range l.queues {
		known[queueID{q.change.Table, q.cause}] = q
	}
	l.queues = nil
	for id, table := range w.Level(name).Tables.All() {
		binding, err := w.Bind(name, id.Actor, id.Component)
		if err != nil {
			return err
		}
		status := binding.Status(id, table)
		if table.Whole || status == world.Dormant || status == world.OtherMesh {
			continue
		}
		keep := func(cause events.Cause_Value, after float64) {
			if after == 0 {
				return
			}
			q := known[queueID{id, cause}]
			if q == nil {
				q = newQueue(cause, taken)
			}
			q.after = after
			q.actor = binding.Described()
			q.change = decision.Change{Table: id, Basis: binding.Design, Applies: status == world.Applies}
			q.follow(table)
			l.queues = append(l.queues, q)
		}
		keep(events.Cause_regrowth, binding.Settings.RegrowAfter(id.Mesh))
		keep(events.Cause_restoration, binding.Settings.RestoreAfter(id.Mesh))
	}
	return nil
}
