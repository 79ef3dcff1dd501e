package planner

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/things"
)

// placeObstacle finds what someone has built where an actor or an instance was, since it went or was moved away.
func (p *Planner) placeObstacle(it *item) *obstacle {
	target := &it.Target
	if it.Since == 0 || !target.IsThere() || target.Kind != undo.Actor && target.Kind != undo.Instance {
		return nil
	}
	if !it.returns() && !things.Compare(&it.now, target).Differs(things.Place) {
		return nil
	}
	places := p.view.Places(target)
	if len(places) == 0 || target.List == world.Unmatched {
		return nil
	}
	for site := range records.InPlaceOf(places[0], p.newcomersIn(target.Level)) {
		newcomer, _ := p.view.At(site)
		origin := cmp.Or(newcomer.ID.Origin, newcomer.ID.Actor.Origin)
		cause := p.maker(origin)
		isReaction := it.OfPlayer && cause.Player == "" // Such as the stump of a felled tree.
		if origin > it.Since && !isReaction && p.staysPut(&newcomer) {
			return &obstacle{why: "something else has been put in its place", cause: cause}
		}
	}
	return nil
}

// staysPut reports whether the plan leaves an actor or an added instance where it is.
func (p *Planner) staysPut(thing *things.Thing) bool {
	it := p.granted(thing.ID)
	return it == nil || !things.Compare(&it.now, &it.Target).Differs(things.Place)
}

// newcomersIn returns what play has made in a level's map, since the earliest wish's time.
func (p *Planner) newcomersIn(level string) cow.Map[world.Key, undo.Site] {
	if p.newcomers == nil {
		p.indexNewcomers()
	}
	if found := p.newcomers[p.mapOf(level)]; found != nil {
		return *found
	}
	return cow.Map[world.Key, undo.Site]{}
}

func (p *Planner) indexNewcomers() {
	w := p.view.World
	earliest := w.Seq
	for _, it := range p.order {
		earliest = min(earliest, cmp.Or(it.Since, earliest))
	}
	var sites []undo.Site
	for origin, site := range p.view.Made() {
		if earliest < origin && origin <= w.Seq {
			sites = append(sites, site)
		}
	}
	slices.SortFunc(sites, undo.Site.Compare)
	owner := cow.NewOwner()
	p.newcomers = map[string]*cow.Map[world.Key, undo.Site]{}
	for _, site := range sites {
		thing, _ := p.view.At(site)
		at := p.view.Places(&thing)[0]
		mapName := p.mapOf(site.Level)
		if p.newcomers[mapName] == nil {
			p.newcomers[mapName] = new(cow.Map[world.Key, undo.Site])
		}
		index := p.newcomers[mapName]
		cow.Set(index, owner, world.KeyOf(at, world.LowestFreeNth(*index, at)), site)
	}
}

func (p *Planner) mapOf(level string) string {
	name, err := p.view.World.Manifest.MapOf(level)
	p.view.Check(err)
	return name
}
