package search

import (
	"cmp"
	"slices"
	"sort"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// An event names its actor, but not the actor's class. A placed actor has that of today's design. A spawned one has
// that of the spawning before the event, so a filter by class first reads the log's spawnings and moves.

// membership says which of a filter's two lists take an actor's classes.
type membership struct{ only, except bool }

// bearer is an actor that play has brought to a post at some seq.
type bearer struct {
	since uint64
	membership
}

// classes answers for one filter.
type classes struct {
	past         *Past
	only, except []string
	// bearers holds, oldest first, the members, and whoever had one's post after it.
	bearers map[post][]bearer
}

func (c *classes) of(names ...string) membership {
	var m membership
	for _, name := range names {
		m.only = m.only || slices.Contains(c.only, name)
		m.except = m.except || slices.Contains(c.except, name)
	}
	return m
}

func (c *classes) read(p *Past) error {
	c.past = p
	for hit, err := range p.index.Hits(p.ofTypes(kinds.ActorSpawned.Name, kinds.ActorMoved.Name)) {
		if err != nil {
			return err
		}
		if move := hit.Fact.GetActorMoved(); move != nil {
			err = c.addMoved(hit, move)
		} else {
			err = c.addSpawned(hit, hit.Fact.GetActorSpawned())
		}
		if err != nil {
			return err
		}
	}
	return p.err
}

func (c *classes) addMoved(hit Hit, move *events.ActorMoved) error {
	from := addressOf(cmp.Or(move.Home, hit.Fact.Level), kinds.Touch{Actor: move.Actor, At: move.At})
	return c.add(hit.Seq, arrivalOf(move), c.at(hit.Seq, from))
}

// addSpawned takes a class by today's name, and by the one that it had then unless that is now another's.
func (c *classes) addSpawned(hit Hit, spawn *events.ActorSpawned) error {
	p := c.past
	later := 0
	for _, u := range p.after(hit.Seq) {
		if u.succession != nil {
			later++
		}
	}
	var names []string
	for _, class := range append(spawn.BaseClasses, spawn.Class) {
		names = append(names, records.ClassToday(p.w, max(len(p.w.Updates)-later, 0), hit.Fact.Level, class))
		if !p.isAnothers(events.Renamed_class, class, hit.Seq, records.Address{}) {
			names = append(names, class)
		}
	}
	return c.add(hit.Seq, addressOf(hit.Fact.Level, kinds.Touch{Actor: spawn.Actor, At: spawn.At}), c.of(names...))
}

func (c *classes) add(seq uint64, logged records.Address, m membership) error {
	at := postOf(c.past.follow(logged, seq, way{}))
	if !m.only && !m.except && len(c.bearers[at]) == 0 {
		return nil
	}
	c.bearers[at] = append(c.bearers[at], bearer{seq, m})
	return c.past.hold(1)
}

// at returns the membership of the actor that an event of a seq names.
func (c *classes) at(seq uint64, logged records.Address) membership {
	today := c.past.follow(logged, seq, way{})
	list := c.bearers[postOf(today)]
	if earlier := sort.Search(len(list), func(i int) bool { return list[i].since > seq }); earlier > 0 {
		return list[earlier-1].membership
	}
	actor := c.past.findActor(today.Level, today.Name)
	// The actor of today may have come only later. If not, it came before a trim.
	if actor.Design == nil || actor.Record.IsUndesigned() && len(list) > 0 {
		return membership{}
	}
	return c.of(append(slices.Clip(actor.Described().BaseClasses), actor.Described().Class)...)
}

// picks applies the filter's two lists to the actor, if any, that a fact concerns. Nil classes pick everything.
func (c *classes) picks(seq uint64, level string, t kinds.Touch) bool {
	if c == nil {
		return true
	}
	m := c.at(seq, addressOf(level, t))
	return (m.only || len(c.only) == 0) && !m.except
}
