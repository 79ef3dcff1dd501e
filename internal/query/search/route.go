package search

import (
	"slices"
	"sort"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// leg is a stretch of the log in which an actor was in one level. It reaches back to the next leg's end.
type leg struct {
	level   string
	through uint64
}

// route holds an actor's legs, newest first.
type route []leg

func (r route) levels() []string {
	var levels []string
	for _, l := range r {
		levels = append(levels, l.level)
	}
	slices.Sort(levels)
	return slices.Compact(levels)
}

// passes reports whether the actor was in a level at a seq.
func (r route) passes(level string, seq uint64) bool {
	later := sort.Search(len(r), func(i int) bool { return r[i].through < seq })
	return later > 0 && r[later-1].level == level
}

// crossingOf returns the levels between which a fact takes an actor, by a move or by bringing it home.
func crossingOf(fact *events.Event, actor string) (from, to string) {
	if move := fact.GetActorMoved(); move != nil {
		return fact.Level, move.ToLevel
	}
	for _, entry := range fact.GetActorsReset().GetActors() {
		if entry.Actor == actor && entry.MovedTo != "" {
			return entry.MovedTo, fact.Level
		}
	}
	return "", ""
}

// whereabouts searches for the facts that make an actor, end it, or take it to another level.
func (t *Teller) whereabouts(actor string, through uint64, newestFirst bool) (*Search, error) {
	types := []string{kinds.ActorMoved.Name, kinds.ActorsReset.Name, kinds.ActorSpawned.Name, kinds.ActorDestroyed.Name}
	matcher, err := Compile(&events.Filter{Only: &events.Selection{Actors: []string{actor}, Types: types}}, t.World)
	return &Search{World: t.Name, Matcher: matcher, Through: through, NewestFirst: newestFirst}, err
}

// FollowActor has the teller go to the level that an actor is in, or ended in, if it has moved out of Level (M7).
func (t *Teller) FollowActor(actor string) error {
	if level, visitor := t.World.Visitor(t.Level, actor); visitor != nil {
		t.Level = level
		return nil
	}
	here, err := t.World.FindActor(t.Level, actor)
	if here.Design != nil || here.Record != nil || err != nil {
		return err
	}
	search, err := t.whereabouts(actor, t.World.Seq, false)
	if err != nil {
		return err
	}
	asked := t.Level
	ended := false
	for hit, err := range t.Hits(search) {
		if err != nil {
			return err
		}
		from, to := crossingOf(hit.Fact, actor)
		switch {
		case from == asked, from == t.Level && (!ended || hit.Fact.GetActorsReset() != nil):
			t.Level = to
			ended = false
		case from == "" && hit.Fact.Level == asked, to == asked: // The name's last bearer there counts.
			t.Level = asked
		case hit.Fact.Level == t.Level:
			ended = true
		}
	}
	return nil
}

// retrace notes the levels that an actor has come through on its way to Level, so that its history is told whole.
// actors has the thing's actor, or none if it is an area.
func (t *Teller) retrace(actors []string) error {
	if t.route != nil {
		return nil
	}
	t.route = route{{t.Level, t.World.Seq}}
	if len(actors) == 0 {
		return nil
	}
	actor := actors[0]
	search, err := t.whereabouts(actor, t.World.Seq, true)
	if err != nil {
		return err
	}
	for hit, err := range t.Hits(search) {
		if err != nil {
			return err
		}
		from, to := crossingOf(hit.Fact, actor)
		switch {
		case to != t.route[len(t.route)-1].level:
		case hit.Fact.Level == from:
			t.route = append(t.route, leg{from, hit.Seq})
		default: // The fact before is the other half of this homecoming.
			t.route = append(t.route, leg{from, hit.Seq - 1})
		}
	}
	return nil
}
