package records

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/world"
)

// An update may bring two records under one name, as when two levels with a Chest_1 each become one. Both are kept (U9).
// Each record claims the name that the update gives it, in the order of their rights to it. One that finds it taken
// gets a number after its name. That is settled for all before any record moves.

// right is a record's right to a name. The least comes first.
type right int

const (
	// designedThere is the thing that today's design means by the name.
	designedThere right = iota
	designed
	// tablesOnly is a placed actor with records of its instances, and none of its own. Tables merge, so it never loses.
	tablesOnly
	visiting
	// madeHere was made in play, and keeps its level.
	madeHere
	madeElsewhere
)

// claim is one record's way through an update.
type claim struct {
	from, to grid.Thing
	right    right
	// seq is 0 for what play has made, which goes by the names of its levels so that a fork ends alike.
	seq uint64
	// home is the level of a visitor's design before the update.
	home string
}

// verdict is what a caller knows of a claim's new name from the designs.
type verdict int

const (
	unknown verdict = iota
	// ownName is what today's design calls this very thing, and othersName what it calls another.
	ownName
	othersName
)

// judge returns the verdict on a claim.
type judge func(claim) (verdict, error)

// judgeByPlace takes a placed actor's new name for its own if today's design has that where the earlier one had the actor.
func (p *Passage) judgeByPlace(w *world.World) judge {
	return func(c claim) (verdict, error) {
		if c.right != designed || c.from.Of != events.Renamed_actor {
			return unknown, nil
		}
		before, errBefore := p.Before.Level(c.from.Level)
		after, err := w.Manifest.Level(c.to.Level)
		was, is := before.Actor(c.from.Name), after.Actor(c.to.Name)
		if was == nil || is == nil || !slices.Equal(was.Described.At, is.Described.At) {
			return unknown, cmp.Or(errBefore, err)
		}
		return ownName, nil
	}
}

// partNamesakes returns r's decisions, and those that keep any two records from sharing a name.
func partNamesakes(w *world.World, r renames, judge judge) (map[grid.Thing]decided, error) {
	claims, err := claimsOf(w, r)
	if err != nil {
		return nil, err
	}
	p := parting{renames: r, w: w, taken: map[grid.Thing]bool{}, used: map[string]int{}}
	p.decided = map[grid.Thing]decided{}
	maps.Copy(p.decided, r.decided)
	barred := map[grid.Thing]bool{}
	for i, c := range claims {
		verdict, err := judge(c)
		if err != nil {
			return nil, err
		}
		if verdict == ownName && c.right == designed {
			claims[i].right = designedThere
		}
		barred[c.from] = verdict == othersName
		p.used[c.to.Name] = 1
	}
	slices.SortStableFunc(claims, func(a, b claim) int {
		return cmp.Or(cmp.Compare(a.right, b.right), cmp.Compare(b.seq, a.seq))
	})
	for _, c := range claims {
		if err := p.settle(c, barred[c.from]); err != nil {
			return nil, err
		}
	}
	return p.decided, nil
}

func claimsOf(w *world.World, r renames) ([]claim, error) {
	var claims []claim
	for name, level := range w.Levels.All() {
		m := move{renames: r, w: w, from: string(name), level: level}
		claims = append(claims, m.actorClaims()...)
		for area, record := range level.Areas.All() {
			c, err := m.toolClaim(events.Renamed_area, string(area), record.Placed, record.Placed != nil, record.Seq)
			if err != nil {
				return nil, err
			}
			claims = append(claims, c)
		}
		for trigger, record := range level.Triggers.All() {
			c, err := m.toolClaim(events.Renamed_trigger, string(trigger), record.Placed, record.Placed != nil, record.Seq)
			if err != nil {
				return nil, err
			}
			claims = append(claims, c)
		}
	}
	return claims, nil
}

func (m move) actorClaims() []claim {
	var claims []claim
	add := func(name string, right right, seq uint64) *claim {
		level, newName := m.actorName(name)
		claims = append(claims, claim{from: actorThing(m.from, name), to: actorThing(level, newName), right: right, seq: seq})
		return &claims[len(claims)-1]
	}
	for name, record := range m.level.Actors.All() {
		c := add(string(name), designed, record.Seq)
		switch {
		case record.IsVisitor():
			c.right = visiting
			c.home = record.State.Home
		case record.State.Spawned:
			c.right = m.rightOfMade(c.to)
			c.seq = 0
		}
	}
	last := ""
	for id := range m.level.Tables.All() {
		if id.Actor != last && m.level.Actor(id.Actor) == nil {
			add(id.Actor, tablesOnly, 0)
		}
		last = id.Actor
	}
	return claims
}

func (m move) toolClaim(of events.Renamed_Value, name string, tool grid.Tool, placed bool, seq uint64) (claim, error) {
	from := grid.Thing{Of: of, Level: m.from, Name: name}
	to, _, err := m.tool(of, name, tool.GetActor(), placed)
	c := claim{from: from, to: to, right: designed, seq: seq}
	if placed {
		c.right = m.rightOfMade(to)
		c.seq = 0
	}
	return c, err
}

func (m move) rightOfMade(to grid.Thing) right {
	if to.Level == m.from {
		return madeHere
	}
	return madeElsewhere
}

// parting is the progress of [partNamesakes].
type parting struct {
	renames
	w     *world.World
	taken map[grid.Thing]bool
	// used holds the last number given after each name that any level has, or 1. New names are so unique in the world,
	// and a visitor can take its home's along.
	used map[string]int
}

func (p *parting) settle(c claim, barred bool) error {
	if c.right == visiting {
		p.settleVisitor(c, barred)
		return nil
	}
	if c.right == tablesOnly || !barred && !p.taken[c.to] {
		p.taken[c.to] = true
		return nil
	}
	name, err := p.numbered(c.to)
	numbered := decided{level: c.to.Level, name: name, tablesName: name}
	// The design's instances go by their places, whichever of two actors the name stays with.
	if c.right <= designed {
		numbered.tablesName = c.to.Name
	}
	p.decided[c.from] = numbered
	return err
}

// settleVisitor sends one home whose name is taken where it would be. It needs that name, by which it has its design.
func (p *parting) settleVisitor(c claim, barred bool) {
	home, name := p.actor(c.home, c.from.Name)
	c.to.Name = name
	if barred || p.taken[c.to] {
		c.to.Level = home
	}
	p.taken[c.to] = true
	p.decided[c.from] = decided{level: c.to.Level, name: c.to.Name, tablesName: c.to.Name}
}

// numbered returns a name like a thing's that no record has, and no design in its level.
func (p *parting) numbered(thing grid.Thing) (string, error) {
	level, err := p.w.Manifest.Level(thing.Level)
	for {
		p.used[thing.Name]++
		name := Numbered(thing.Name, p.used[thing.Name])
		if p.used[name] == 0 && level.Actor(name) == nil && level.Area(name) == nil && level.Trigger(name) == nil {
			p.used[name] = 1
			return name, err
		}
	}
}

// Numbered returns the name of a namesake, which is no longer than a name may be.
func Numbered(name string, number int) string {
	suffix := fmt.Sprint("~", number)
	stem := name[:min(len(name), events.MaxNameBytes-len(suffix))]
	return strings.ToValidUTF8(stem, "") + suffix
}

// firstFree returns the first numbered form of a name that isn't taken.
func firstFree(name string, isTaken func(string) bool) string {
	number := 2
	for isTaken(Numbered(name, number)) {
		number++
	}
	return Numbered(name, number)
}
