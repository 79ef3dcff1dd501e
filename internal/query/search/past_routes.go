package search

import (
	"cmp"
	"slices"
	"sort"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// maxStops bounds the levels in which one event of a much-travelled actor counts. The latest are kept.
const maxStops = 64

// stopBytes is what one of those takes.
const stopBytes = 40

// post is an actor's name in one level, as it would be today had the actor stayed there.
type post struct{ where, actor string }

func postOf(a records.Address) post { return post{cmp.Or(a.Adrift, a.Level), a.Name} }

// hop is a move between levels. A spawning is one from nowhere.
type hop struct {
	seq uint64
	to  records.Address
	// home is a placed actor's, as it was logged.
	home grid.Thing
	// stops are to, and wherever the actor went from there.
	stops []grid.Thing
}

// routes holds the moves of the actors that a request names, oldest first (M7).
type routes struct {
	leaving, arriving map[post][]*hop
	// known holds the logged names whose moves have been read.
	known map[string]bool
}

// readRoutes learns the moves of the actors that have some names today.
func (p *Past) readRoutes(actors []string) error {
	r := &p.routes
	if r.known == nil {
		*r = routes{leaving: map[post][]*hop{}, arriving: map[post][]*hop{}, known: map[string]bool{}}
	}
	isKnown := func(name string) bool { return r.known[name] }
	names := slices.DeleteFunc(p.forerunners(events.Renamed_actor, actors, false), isKnown)
	if len(names) == 0 {
		return p.err
	}
	search := p.ofTypes(kinds.ActorMoved.Name, kinds.ActorSpawned.Name, kinds.ActorRestored.Name)
	search.Matcher.only.Actors = slices.Sorted(slices.Values(names))
	var moves []*hop
	for hit, err := range p.index.Hits(search) {
		if err != nil {
			return err
		}
		if h := p.addHop(hit); h != nil {
			moves = append(moves, h)
			if err := p.hold(1); err != nil {
				return err
			}
		}
	}
	for _, h := range slices.Backward(moves) {
		h.stops = r.stopsFrom(postOf(h.to), h.seq+1)
		if !slices.Contains(h.stops, h.to.Thing) && len(h.stops) < maxStops {
			h.stops = append(slices.Clip(h.stops), h.to.Thing)
			if err := p.hold(cap(h.stops) * stopBytes / heldBytes); err != nil {
				return err
			}
		}
	}
	for _, name := range names {
		r.known[name] = true
	}
	return p.err
}

// addHop returns nil for a fact that says nothing of any route.
func (p *Past) addHop(hit Hit) *hop {
	r, fact := &p.routes, hit.Fact
	var logged records.Address
	for t := range kinds.Touches(fact) {
		logged = addressOf(fact.Level, t)
	}
	here := p.follow(logged, hit.Seq, way{})
	h := &hop{seq: hit.Seq, to: here}
	if home := cmp.Or(fact.GetActorMoved().GetHome(), fact.GetActorRestored().GetState().GetHome()); home != "" {
		h.home = actorIn(home, logged.Name)
	}
	switch move := fact.GetActorMoved(); {
	case move != nil:
		h.to = p.follow(arrivalOf(move), hit.Seq, way{})
		r.leaving[postOf(here)] = withHop(r.leaving[postOf(here)], h)
	case h.home.Name != "":
	case fact.GetActorSpawned() == nil, len(r.leaving[postOf(here)])+len(r.arriving[postOf(here)]) == 0:
		return nil
	}
	r.arriving[postOf(h.to)] = withHop(r.arriving[postOf(h.to)], h)
	return h
}

func arrivalOf(move *events.ActorMoved) records.Address {
	at := move.To
	if len(at) == 0 {
		at = move.At
	}
	return addressOf(move.ToLevel, kinds.Touch{Actor: move.Actor, At: at})
}

func withHop(list []*hop, h *hop) []*hop { return slices.Insert(list, firstFrom(list, h.seq), h) }

// firstFrom returns the position of the first hop at or after a seq.
func firstFrom(list []*hop, seq uint64) int {
	return sort.Search(len(list), func(i int) bool { return list[i].seq >= seq })
}

// departure returns the first move out of a post at or after a seq, or nil.
func (r *routes) departure(from post, seq uint64) *hop {
	list := r.leaving[from]
	if i := firstFrom(list, seq); i < len(list) {
		return list[i]
	}
	return nil
}

// arrival returns how the actor that has a post at a seq came there, or nil.
func (r *routes) arrival(at post, seq uint64) *hop {
	list := r.arriving[at]
	if i := firstFrom(list, seq+1); i > 0 {
		return list[i-1]
	}
	return nil
}

func (r *routes) stopsFrom(from post, seq uint64) []grid.Thing {
	if next := r.departure(from, seq); next != nil {
		return next.stops
	}
	return nil
}

// addresses lists those that a thing may be asked by today. The first is that in the event's own level. The others
// are a placed actor's home, and the levels that its actor went to afterwards. A load may have left it in any of them.
func (p *Past) addresses(logged records.Address, seq uint64, exact bool) []records.Address {
	list := []records.Address{p.follow(logged, seq, way{exact: exact})}
	if p.routes.known == nil || logged.Name == "" {
		return list
	}
	here := postOf(list[0])
	came := p.routes.arrival(here, seq)
	if came != nil && came.home.Name != "" {
		// A visitor follows its home's updates (M5).
		logged.Level = p.follow(records.Address{Thing: came.home}, came.seq, way{through: seq}).Level
		home := p.follow(logged, seq, way{exact: exact, away: true})
		visiting := home
		visiting.Level = list[0].Level
		visiting.Adrift = list[0].Adrift
		list = []records.Address{visiting, home, p.follow(logged, seq, way{exact: exact})}
	} else if seq < p.lastRegrid && p.hasMoved(logged, seq) {
		list = append(list, p.follow(logged, seq, way{exact: exact, away: true}))
	}
	for i, a := range list {
		from := postOf(a)
		if i == 0 {
			from = here
		}
		for _, stop := range p.routes.stopsFrom(from, seq) {
			list = append(list, a.Within(stop))
		}
		if level, visitor := p.w.Visitor(a.Level, a.Name); visitor != nil {
			list = append(list, a.Within(actorIn(level, a.Name)))
		}
	}
	return list
}

func (p *Past) hasMoved(logged records.Address, seq uint64) bool {
	actor := postOf(p.follow(records.Address{Thing: logged.Thing}, seq, way{}))
	return len(p.routes.leaving[actor]) > 0
}

// whereabouts returns where the last bearer of a name in a level is, or ended.
func (p *Past) whereabouts(actor grid.Thing) grid.Thing {
	if level, visitor := p.w.Visitor(actor.Level, actor.Name); visitor != nil {
		return actorIn(level, actor.Name)
	}
	if here := p.findActor(actor.Level, actor.Name); here.Design != nil || here.Record != nil {
		return actor
	}
	r, at := &p.routes, post{actor.Level, actor.Name}
	came := r.arrival(at, p.w.Seq)
	var since uint64
	if came != nil {
		since = came.seq
	}
	for left := r.departure(at, since); left != nil; left = r.departure(at, came.seq+1) {
		if r.arrival(at, left.seq-1) != came { // It had ended, and a namesake left.
			break
		}
		came = left
		actor = came.to.Thing
		at = postOf(came.to)
	}
	if came == nil || came.home.Name == "" {
		return actor
	}
	actor = p.follow(records.Address{Thing: came.home}, came.seq, way{}).Thing
	if level, visitor := p.w.Visitor(actor.Level, actor.Name); visitor != nil {
		actor.Level = level
	}
	return actor
}
