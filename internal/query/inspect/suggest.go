package inspect

import (
	"maps"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
)

// suggest returns renames that a trial shows to do no harm, and the total with them.
func (p *preview) suggest(plain *outcome) ([]*events.Rename, Fates, error) {
	found, err := p.successions(plain)
	if err != nil || len(found) == 0 {
		return nil, Fates{}, err
	}
	narrow := p.renamesFor(found, plain.after.Manifest)
	best, err := p.try(proposed(narrow))
	if err != nil || best.astray() > plain.astray() || len(narrow) == 0 {
		return nil, Fates{}, err
	}
	if wide := widened(narrow); len(wide) < len(narrow) {
		result, err := p.try(proposed(wide))
		if err != nil {
			return nil, Fates{}, err
		}
		if result.astray() <= best.astray() {
			return proposed(wide), result.total, nil
		}
	}
	return proposed(narrow), best.total, nil
}

// astray counts in every level, so that trials which affect different levels compare.
func (o *outcome) astray() int {
	n := len(o.actors)
	for _, c := range o.components {
		n += c.Astray()
	}
	return n
}

func (p *preview) isNew(level string) bool {
	return p.before.Manifest.DesignHash(level) == design.Hash{}
}

func (p *preview) successions(o *outcome) ([]succession, error) {
	s := search{preview: p, after: o.after}
	// An actor whose records mostly apply where they are must keep its name and level.
	settled := map[ActorName]bool{}
	for _, c := range o.components {
		settled[c.ActorName] = settled[c.ActorName] || c.Matched+c.MatchedAnew > c.Astray()
	}
	anyNew := slices.ContainsFunc(p.listed.Levels(), p.isNew)
	var found []succession
	for _, c := range o.components {
		var eligible func(ComponentName) bool
		switch {
		case p.concerns(c) && c.Astray() > c.Matched+c.MatchedAnew:
			eligible = func(to ComponentName) bool { return to.ActorName == c.ActorName || !settled[c.ActorName] }
		case anyNew && !p.lists(c.Level):
			// A renamed level orphans nothing while its old name keeps a design.
			eligible = func(to ComponentName) bool { return p.isNew(to.Level) && to.id() == c.id() }
		default:
			continue
		}
		successor, ok, err := s.component(c, eligible)
		if err != nil {
			return nil, err
		}
		if ok {
			found = append(found, succession{c.was, c.ComponentName, successor})
		}
	}
	for _, actor := range o.actors {
		successor, ok, err := s.actor(actor)
		if err != nil {
			return nil, err
		}
		if name := (ComponentName{ActorName: actor}); ok {
			found = append(found, succession{name, name, successor})
		}
	}
	return found, nil
}

// rename is an events.Rename that can be compared.
type rename struct {
	of                              events.Renamed_Value
	from, to, level, actor, toLevel string
}

// subject is what a rename is of: of two with one subject, only the first would count.
func (r rename) subject() rename {
	return rename{of: r.of, from: r.from, level: r.level, actor: r.actor}
}

func proposed(list []rename) []*events.Rename {
	var renames []*events.Rename
	for _, r := range list {
		renames = append(renames, &events.Rename{Of: r.of, From: r.from, To: r.to, Level: r.level, Actor: r.actor, ToLevel: r.toLevel})
	}
	return renames
}

func (p *preview) renamesFor(found []succession, after *design.Manifest) []rename {
	// A level is renamed if the update has no use for its name, and all of it went to one new level.
	went := map[string]string{}
	for _, s := range found {
		if to, seen := went[s.is.Level]; p.lists(s.is.Level) || !p.isNew(s.successor.Level) || seen && to != s.successor.Level {
			went[s.is.Level] = ""
		} else {
			went[s.is.Level] = s.successor.Level
		}
	}
	// Two levels that would become one are no rename: their actors and areas may share names.
	sources := map[string]int{}
	for _, to := range went {
		sources[to]++
	}
	maps.DeleteFunc(went, func(_, to string) bool { return sources[to] > 1 })
	var list []rename
	seen := map[rename]bool{}
	for _, s := range found {
		levelRenamed := went[s.is.Level] != ""
		if keepsDesign := !p.lists(s.is.Level) && after.DesignHash(s.is.Level) != (design.Hash{}); keepsDesign && !levelRenamed {
			continue
		}
		if sources[s.successor.Level] > 1 && s.successor.Level != s.is.Level {
			continue
		}
		for _, r := range s.renames(levelRenamed) {
			if !seen[r.subject()] {
				seen[r.subject()], list = true, append(list, r)
			}
		}
	}
	return list
}

// renames speak of the old names, as an update's do.
func (s succession) renames(levelRenamed bool) []rename {
	var list []rename
	was, to := s.was, s.successor
	actor := rename{of: events.Renamed_actor, from: was.Actor, level: was.Level}
	if levelRenamed {
		list = append(list, rename{of: events.Renamed_level, from: was.Level, to: to.Level})
	} else if to.Level != s.is.Level {
		actor.toLevel = to.Level
	}
	if to.Actor != was.Actor {
		actor.to = to.Actor
	}
	if actor.toLevel != "" || to.Actor != s.is.Actor && actor.to != "" {
		list = append(list, actor)
	}
	meshRenamed := s.is.Mesh != "" && to.Mesh != s.is.Mesh
	if meshRenamed {
		list = append(list, rename{events.Renamed_mesh, was.Mesh, to.Mesh, was.Level, was.Actor, ""})
	}
	if followsMesh := meshRenamed && was.Component == was.Mesh && to.Component == to.Mesh; to.Component != s.is.Component && !followsMesh {
		list = append(list, rename{events.Renamed_component, was.Component, to.Component, was.Level, was.Actor, ""})
	}
	return list
}

// widened puts one rename in the place of those that differ only in where they apply.
func widened(narrow []rename) []rename {
	everywhere := func(r rename) rename { return rename{of: r.of, from: r.from, to: r.to} }
	alike := map[rename]int{}
	for _, r := range narrow {
		if r.toLevel == "" {
			alike[everywhere(r)]++
		}
	}
	var kept, wide []rename
	for _, r := range narrow {
		if r.toLevel != "" || alike[everywhere(r)] == 1 {
			kept = append(kept, r)
		} else if !slices.Contains(wide, everywhere(r)) {
			wide = append(wide, everywhere(r))
		}
	}
	return append(kept, wide...) // The first that fits applies, so the narrow ones lead.
}
