package console

import (
	"cmp"
	"math"
	"net/http"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// picked is the thing under the pointer, as the story verb takes it, and where it is drawn.
type picked struct {
	Story asJSON[*events.StoryRequest] `json:"story"`
	At    point                        `json:"at"`
}

// pick answers with the instance or actor nearest to x and y as seen from above, or null if none is within reach.
func (c *console) pick(r *http.Request) (reply, error) {
	x, errX := numberParameter(r, "x")
	y, errY := numberParameter(r, "y")
	reach, errReach := numberParameter(r, "reach")
	if err := cmp.Or(errX, errY, errReach); err != nil {
		return reply{}, err
	}
	level, err := c.levelAt(r)
	if err != nil {
		return reply{}, err
	}
	var best mark
	nearest := reach
	consider := func(m mark) {
		if distance := math.Hypot(m.at[0]-x, m.at[1]-y); distance < nearest {
			best, nearest = m, distance
		}
	}
	// Marks go first, so that of a stack it is the changed one that is picked.
	if err := level.markAll(marker{consider, func(*design.Component, int, int) {}}); err != nil {
		return reply{}, err
	}
	column := geom.Around(geom.Vec{x, y, 0}, geom.Vec{nearest, nearest, math.MaxFloat64})
	for actor, component := range componentsOf(level.design) {
		for place := range component.Tree().Within(column) {
			at := component.Place(place)
			consider(mark{at: at, actor: actor, component: component.Name, key: world.KeyOf(at, 0)})
		}
	}
	if best.actor == "" {
		return jsonReply[*picked](nil)
	}
	story := &events.StoryRequest{Level: level.name, Actor: best.actor}
	if best.component != "" {
		story.Actor = ""
		story.Instance = &events.InstanceKey{Actor: best.actor, Component: best.component, At: best.key.At.Slice(), Nth: best.key.Nth, Added: best.added}
	}
	return jsonReply(picked{asJSON[*events.StoryRequest]{story}, pointOf(best.at[:])})
}
