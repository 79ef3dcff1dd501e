package inspect

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

const (
	// sampleSize is how many of a component's places are compared with each candidate's.
	sampleSize = 256
	// leastAgreement lets an update repaint a part of what it renames.
	leastAgreement = 0.6
	// sameSize is worth less than one place. It tells a small component from a large one that shares its places.
	sameSize = 0.5 / sampleSize
)

// succession says that what had one name now seems to have another. For an
// actor's own record, only the level and the actor are set.
type succession struct {
	// was is the name before the update, and is the name after its declared renames.
	was, is, successor ComponentName
}

type candidate struct {
	name ComponentName
	*design.Component
}

// search finds what stands, after an update, where something else stood before it.
type search struct {
	*preview
	after *world.World
	// The indexes of the listed levels are made when first needed.
	components *geom.BoundsTree[candidate]
	actors     map[geom.Vec][]ActorName
	actorTree  geom.Tree
}

func (s *search) index() error {
	if s.components != nil {
		return nil
	}
	var all []geom.Bounded[candidate]
	var places []geom.Vec
	s.actors = map[geom.Vec][]ActorName{}
	for _, level := range s.listed.Levels() {
		designed, err := s.after.Manifest.Level(level)
		if err != nil {
			return err
		}
		for _, actor := range designed.Actors {
			name := ActorName{level, actor.Described.Name}
			if len(actor.Described.At) > 0 {
				at := geom.At(actor.Described.At)
				if s.actors[at] = append(s.actors[at], name); len(s.actors[at]) == 1 {
					places = append(places, at)
				}
			}
			for _, c := range actor.Components {
				all = append(all, geom.Bounded[candidate]{Bounds: c.Tree().Bounds(), Item: candidate{ComponentName{name, c.Name, c.Mesh}, c}})
			}
		}
	}
	s.components, s.actorTree = geom.NewBoundsTree(all), geom.NewTree(places)
	return nil
}

func reachOf(places []geom.Vec, reach geom.Reach) geom.Bounds {
	bounds := geom.Nowhere()
	for _, at := range places {
		bounds = bounds.Union(reach.Around(at.Bounds()))
	}
	return bounds
}

// designedBefore returns the component that had all these names before the update, or nil.
func (s *search) designedBefore(name ComponentName) (*design.Component, error) {
	actor, err := s.before.ActorOf(name.Level, name.Actor)
	if c := actor.Component(name.Component); c != nil && c.Mesh == name.Mesh {
		return c, err
	}
	return nil, err
}

// evidence samples the places of the old design or, if that is gone, of the records.
func (s *search) evidence(c *ComponentFates, old *design.Component) []geom.Vec {
	var places []geom.Vec
	if old != nil {
		places = old.Tree().Places()
	} else {
		records := s.after.Level(c.Level).Tables.At(c.id())
		for _, key := range slices.Concat(records.Records(world.Designed).Keys(), records.Records(world.Unmatched).Keys()) {
			places = append(places, key.At)
		}
	}
	sample := make([]geom.Vec, min(len(places), sampleSize))
	for i := range sample {
		sample[i] = places[i*len(places)/len(sample)]
	}
	return sample
}

func agreement(places []geom.Vec, with *design.Component, reach geom.Reach) float64 {
	found := 0
	for _, at := range places {
		if _, ok := with.Find(at, 0, nil, reach); ok {
			found++
		}
	}
	return float64(found) / float64(len(places))
}

// component returns the component whose places agree best with those of c's.
func (s *search) component(c *ComponentFates, eligible func(ComponentName) bool) (ComponentName, bool, error) {
	old, err := s.designedBefore(c.was)
	if err = cmp.Or(err, s.index()); err != nil {
		return ComponentName{}, false, err
	}
	places := s.evidence(c, old)
	ranks := ranking{like: c.ComponentName}
	for other := range s.components.Overlapping(reachOf(places, c.reach)) {
		if !eligible(other.name) {
			continue
		}
		score := agreement(places, other.Component, c.reach)
		if score < leastAgreement {
			continue
		}
		if old != nil && old.Len() == other.Len() {
			score += sameSize
		}
		// What stood there all along, as leaves do on trunks, succeeds nothing.
		neighbour, err := s.designedBefore(other.name)
		if err != nil {
			return ComponentName{}, false, err
		}
		if old == nil || other.name == c.ComponentName || agreement(places, neighbour, c.reach) < leastAgreement {
			ranks.offer(other.name, score)
		}
	}
	return ranks.best, ranks.isClear(), nil
}

// actor returns the new actor of the same class in an old one's place.
func (s *search) actor(name ActorName) (ComponentName, bool, error) {
	old, err := s.before.ActorOf(name.Level, name.Actor)
	if err = cmp.Or(err, s.index()); err != nil || old == nil || len(old.Described.At) == 0 {
		return ComponentName{}, false, err
	}
	reach := s.before.Rules.Instances(name.Actor, old.Described).Reach()
	ranks := ranking{like: ComponentName{ActorName: name}}
	for at := range s.actorTree.Within(reachOf([]geom.Vec{geom.At(old.Described.At)}, reach)) {
		for _, other := range s.actors[s.actorTree.Places()[at]] {
			earlier, errBefore := s.before.ActorOf(other.Level, other.Actor)
			now, errAfter := s.after.ActorOf(other.Level, other.Actor)
			if err := cmp.Or(errBefore, errAfter); err != nil {
				return ComponentName{}, false, err
			}
			if earlier == nil && now.Described.Class == old.Described.Class {
				ranks.offer(ComponentName{ActorName: other}, 1)
			}
		}
	}
	return ranks.best, ranks.isClear(), nil
}

// ranking keeps the candidate with the best score and, among equals, the most names in common with like.
type ranking struct {
	like, best ComponentName
	score      float64
	common     int
	tied       bool
}

func (r *ranking) offer(name ComponentName, score float64) {
	common := 0
	for _, same := range []bool{name.Level == r.like.Level, name.Actor == r.like.Actor, name.Component == r.like.Component, name.Mesh == r.like.Mesh} {
		if same {
			common++
		}
	}
	if order := cmp.Or(cmp.Compare(score, r.score), cmp.Compare(common, r.common)); order > 0 {
		r.best, r.score, r.common, r.tied = name, score, common, false
	} else if order == 0 {
		r.tied = true
	}
}

// isClear is false for a tie: a wrong rename is worse than none.
func (r *ranking) isClear() bool { return r.score > 0 && !r.tied && r.best != r.like }
