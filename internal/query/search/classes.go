package search

import (
	"slices"
	"sort"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// An event names its actor, but not the actor's class. A placed actor has that of today's design. A spawned one has
// that of the spawning before the event, so a filter by class first reads the log's spawnings and moves.

// maxBearers bounds what one search holds of them, at some 100 bytes each and their names.
const maxBearers = 250_000

// membership says which of a filter's two lists take an actor's classes.
type membership struct{ only, except bool }

// bearer is a spawned actor that has had a name in a level since some seq.
type bearer struct {
	since uint64
	level string
	membership
}

// classes answers for one filter.
type classes struct {
	w            *world.World
	only, except []string
	// bearers holds, by name and oldest first, the members, and whoever had one's name after it.
	bearers map[string][]bearer
	count   int
}

func (c *classes) of(names ...string) membership {
	var m membership
	for _, name := range names {
		m.only = m.only || slices.Contains(c.only, name)
		m.except = m.except || slices.Contains(c.except, name)
	}
	return m
}

// LearnClasses must come before a matcher with classes is used on a world's log.
func (x *Index) LearnClasses(name string, m *Matcher) error {
	c := m.classes
	if c == nil {
		return nil
	}
	updates, err := x.updateSeqs(name, c.w)
	if err != nil {
		return err
	}
	for hit, err := range x.Hits(ofTypes(name, c.w, kinds.ActorSpawned.Name, kinds.ActorMoved.Name)) {
		if err != nil {
			return err
		}
		later := len(updates) - sort.Search(len(updates), func(i int) bool { return updates[i] > hit.Seq })
		c.learn(hit, max(len(c.w.Updates)-later, 0))
		if c.count > maxBearers {
			return events.Errorf(events.TooLarge, "filter: over %d actors of those classes were spawned or moved; "+
				"pick by type, player or place instead", maxBearers)
		}
	}
	return nil
}

func ofTypes(name string, w *world.World, types ...string) *Search {
	only := selection{Selection: &events.Selection{Types: types}}
	except := selection{Selection: new(events.Selection)}
	return &Search{World: name, Matcher: &Matcher{only: only, except: except}, Through: w.Seq}
}

// updateSeqs lists the updates with renames that the log still has.
func (x *Index) updateSeqs(name string, w *world.World) ([]uint64, error) {
	var seqs []uint64
	for hit, err := range x.Hits(ofTypes(name, w, kinds.DesignSet.Name)) {
		if err != nil {
			return nil, err
		}
		if len(hit.Fact.GetDesignSet().Renames) > 0 {
			seqs = append(seqs, hit.Seq)
		}
	}
	return seqs, nil
}

// learn takes a class by the name that it had then, after so many updates, and by today's.
func (c *classes) learn(hit Hit, updates int) {
	if move := hit.Fact.GetActorMoved(); move != nil {
		if moved, known := c.bearerAt(hit.Seq, hit.Fact.Level, move.Actor); known && move.Home == "" {
			c.add(move.Actor, bearer{hit.Seq, move.ToLevel, moved.membership})
		}
		return
	}
	spawn := hit.Fact.GetActorSpawned()
	var names []string
	for _, class := range append(spawn.BaseClasses, spawn.Class) {
		names = append(names, class, records.ClassToday(c.w, updates, hit.Fact.Level, class))
	}
	c.add(spawn.Actor, bearer{hit.Seq, hit.Fact.Level, c.of(names...)})
}

func (c *classes) add(name string, b bearer) {
	if b.only || b.except || len(c.bearers[name]) > 0 {
		c.bearers[name] = append(c.bearers[name], b)
		c.count++
	}
}

// bearerAt returns who had a name in a level at a seq.
func (c *classes) bearerAt(seq uint64, level, name string) (bearer, bool) {
	list := c.bearers[name]
	list = list[:sort.Search(len(list), func(i int) bool { return list[i].since > seq })]
	for _, b := range slices.Backward(list) {
		if b.level == level {
			return b, true
		}
	}
	return bearer{}, false
}

// at returns the membership of the actor that had a name in a level at a seq.
func (c *classes) at(seq uint64, level, name string) membership {
	if b, known := c.bearerAt(seq, level, name); known {
		return b.membership
	}
	actor, err := c.w.FindActor(level, name)
	if err != nil || actor.Design == nil { // A design that can't be read has no classes to pick by.
		return membership{}
	}
	// The actor of today may have been spawned only later. If not, it was before a trim, or in a level's old name.
	list := c.bearers[name]
	if actor.State().GetSpawned() && len(list) > 0 && list[0].since > seq {
		return membership{}
	}
	return c.of(append(slices.Clip(actor.Described().BaseClasses), actor.Described().Class)...)
}

// picks applies the filter's two lists to the actor, if any, that a fact concerns. Nil classes pick everything.
func (c *classes) picks(seq uint64, level, actor string) bool {
	if c == nil {
		return true
	}
	m := c.at(seq, level, actor)
	return (m.only || len(c.only) == 0) && !m.except
}
