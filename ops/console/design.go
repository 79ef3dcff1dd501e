package console

import (
	"errors"
	"iter"
	"net/http"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/storage/store"
)

// meshRun says that the next so many instances of a design show one mesh.
type meshRun struct {
	Mesh  string `json:"mesh"`
	Count int    `json:"count"`
}

// design answers with the places of all of a design's instances, in the order of componentsOf.
func (c *console) design(r *http.Request) (reply, error) {
	hash := design.ParseHash(r.PathValue("hash"))
	if hash == (design.Hash{}) {
		return reply{}, events.Errorf(events.Invalid, "%.80q is not a design's hash; a scene gives its level's", r.PathValue("hash"))
	}
	level, err := c.service.Designs().Level(hash)
	if errors.Is(err, store.ErrNoBlob) || errors.Is(err, design.ErrMalformed) {
		return reply{}, events.Errorf(events.NotFound, "%s is not a level's design; a scene gives its level's", hash)
	} else if err != nil {
		return reply{}, err
	}
	runs, total := []meshRun{}, 0
	for _, component := range componentsOf(level) {
		runs, total = append(runs, meshRun{component.Mesh, component.Len()}), total+component.Len()
	}
	points := make([]point, 0, total)
	for _, component := range componentsOf(level) {
		for at := range instancesOf(component) {
			points = append(points, point{at[0], at[1]})
		}
	}
	answer, err := packet(runs, []layer{{"design", points}}, nil)
	answer.immutable = true
	return answer, err
}

// componentsOf yields a design's components with their actors' names. A nil design has none.
func componentsOf(level *design.Level) iter.Seq2[string, *design.Component] {
	return func(yield func(string, *design.Component) bool) {
		if level == nil {
			return
		}
		for _, actor := range level.Actors {
			for _, component := range actor.Components {
				if !yield(actor.Described.Name, component) {
					return
				}
			}
		}
	}
}

// instancesOf yields each instance's place and nth, in the order of their numbers.
func instancesOf(component *design.Component) iter.Seq2[geom.Vec, uint32] {
	return func(yield func(geom.Vec, uint32) bool) {
		for place, at := range component.Tree().Places() {
			_, size := component.Stack(place)
			for nth := range uint32(size) {
				if !yield(at, nth) {
					return
				}
			}
		}
	}
}
