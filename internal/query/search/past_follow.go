package search

import (
	"cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// A cache that outgrows its bound is emptied.
const (
	maxCached      = 50_000
	maxCachedBytes = 64 << 20
)

// caches spare each event the lookups that the one before has made.
type caches struct {
	courses map[courseKey]*records.Course
	// bases holds the components of earlier designs, whose instances take baseBytes.
	bases     map[baseKey]basis
	baseBytes int
	meshes    map[levelMesh]bool
}

type courseKey struct {
	seq uint64
	// address has no place.
	address        records.Address
	hasPlace, away bool
}

type baseKey struct {
	seq   uint64
	table grid.Address
}

// basis is a designed component, which may be nil, and how far its instances match, then and now.
type basis struct {
	*design.Component
	reaches [2]geom.Reach
}

type levelMesh struct{ level, mesh string }

// addressOf returns what an event calls one of the things that it concerns.
func addressOf(level string, t kinds.Touch) records.Address {
	a := records.Address{Thing: actorIn(level, t.Actor), Component: t.Component, Mesh: t.Mesh}
	a.Nth = t.Nth
	a.Added = t.Added
	if len(t.At) == 3 {
		a.At = new(geom.At(t.At))
	}
	return a
}

func actorIn(level, name string) grid.Thing {
	return grid.Thing{Of: events.Renamed_actor, Level: level, Name: name}
}

// way says how an address is to be followed.
type way struct {
	// through, unless it is 0, is the seq to stop at.
	through uint64
	// exact is set if the place matters. That takes every design in between.
	exact bool
	// away is as for [records.Succession.CourseOf].
	away bool
}

// follow takes an address through the updates after a seq, as if play had moved nothing.
func (p *Past) follow(a records.Address, seq uint64, how way) records.Address {
	logged := a.At
	later := p.after(seq)
	for _, u := range later {
		if how.through != 0 && u.seq > how.through {
			return a
		}
		if u.succession != nil {
			a = p.renamed(u, a, how.away)
		}
		if (how.exact || u.seq < p.lastRegrid) && (u.levels == nil || u.levels[a.Level]) {
			a, _ = p.nudged(u, a)
		}
	}
	if !how.exact || len(later) == 0 || how.through != 0 {
		return a
	}
	// A load matches its records straight to today's design, and so may find what the designs in between have lost.
	if _, isMatched := p.nudged(later[len(later)-1], a); !isMatched {
		direct := a
		direct.At = logged
		if direct, isMatched = p.nudged(later[len(later)-1], direct); isMatched {
			return direct
		}
	}
	return a
}

func (p *Past) renamed(u *update, a records.Address, away bool) records.Address {
	key := courseKey{seq: u.seq, address: a, hasPlace: a.At != nil, away: away}
	key.address.At = nil
	key.address.Nth = 0
	course := p.courses[key]
	if course != nil {
		return course.Of(a)
	}
	if p.err != nil {
		return a
	}
	course, err := u.succession.CourseOf(a, away)
	if err != nil {
		p.fail(err)
		return a
	}
	if p.courses == nil || len(p.courses) >= maxCached {
		p.courses = map[courseKey]*records.Course{}
	}
	p.courses[key] = course
	return course.Of(a)
}

// nudged gives a design instance the place of its match in an update's design (U1), and reports whether it has one.
func (p *Past) nudged(u *update, a records.Address) (records.Address, bool) {
	if a.At == nil || a.Added || a.Component == "" {
		return a, false
	}
	b := p.basisOf(u, grid.Address{Level: a.Level, Actor: a.Name, Component: a.Component})
	if b.Component == nil || cmp.Or(a.Mesh, b.Mesh) != b.Mesh {
		return a, false
	}
	a.Mesh = b.Mesh
	for _, reach := range b.reaches {
		if found, ok := b.Find(*a.At, a.Nth, nil, reach); ok {
			a.At = &found.At
			return a, true
		}
	}
	return a, false
}

func (p *Past) basisOf(u *update, table grid.Address) basis {
	key := baseKey{u.seq, table}
	b, known := p.bases[key]
	if known || p.err != nil {
		return b
	}
	manifest, err := p.manifestOf(u.setup)
	p.fail(err)
	level, err := manifest.Level(table.Level)
	p.fail(err)
	actor := level.Actor(table.Actor)
	b.Component = actor.Component(table.Component)
	if p.bases == nil || len(p.bases) >= maxCached || p.baseBytes >= maxCachedBytes {
		p.bases = map[baseKey]basis{}
		p.baseBytes = 0
	}
	if b.Component != nil {
		b.reaches[0] = p.rulesOf(u.setup).Instances(table.Actor, actor.Described).Reach()
		b.reaches[1] = p.w.Rules.Instances(table.Actor, actor.Described).Reach()
		// Today's components are in memory anyway.
		if manifest.DesignHash(table.Level) != p.w.Manifest.DesignHash(table.Level) {
			p.baseBytes += b.Bytes()
		}
	}
	p.bases[key] = b
	return b
}

// isAnothers reports whether the name that a thing had at a seq, and has lost, now means something else near it.
func (p *Past) isAnothers(of events.Renamed_Value, name string, seq uint64, today records.Address) bool {
	if p.given[naming{of, name}] > seq {
		return true
	}
	switch of {
	case events.Renamed_level:
		return p.w.Manifest.Has(name)
	case events.Renamed_actor:
		return p.findActor(today.Level, name).Design != nil
	case events.Renamed_component:
		return p.findActor(today.Level, today.Name).Design.Component(name) != nil
	case events.Renamed_mesh:
		return p.showsMesh(today.Level, name)
	default:
		return false
	}
}

func (p *Past) findActor(level, name string) world.LiveActor {
	actor, err := p.w.FindActor(level, name)
	p.fail(err)
	return actor
}

func (p *Past) showsMesh(level, mesh string) bool {
	key := levelMesh{level, mesh}
	shows, known := p.meshes[key]
	if known {
		return shows
	}
	designed, err := p.w.Manifest.Level(level)
	p.fail(err)
	if designed != nil {
		for _, actor := range designed.Actors {
			for _, component := range actor.Components {
				shows = shows || component.Mesh == mesh
			}
		}
	}
	if p.meshes == nil || len(p.meshes) >= maxCached {
		p.meshes = map[levelMesh]bool{}
	}
	p.meshes[key] = shows
	return shows
}

// isIn reports whether an address of today is in a level or, if it is adrift, may be.
func (p *Past) isIn(a records.Address, level string) bool {
	if a.Level == level || a.Adrift == "" {
		return a.Level == level
	}
	mapName, err := p.w.Manifest.MapOf(level)
	p.fail(err)
	return mapName == a.Adrift
}
