package console

import (
	"net/http"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// These bound the work of one heat map, and what the page bins for each frame.
const (
	maxHeatPoints = 100_000
	maxHeatPages  = 200
)

type heatHeading struct {
	// Cut is set if older events were left out.
	Cut bool `json:"cut"`
}

// heat answers with the places of the latest events that the filter in the body picks.
func (c *console) heat(r *http.Request) (reply, error) {
	body, err := readBody(r)
	if err != nil {
		return reply{}, err
	}
	request := &events.FindRequest{Filter: new(events.Filter), NewestFirst: true, WithoutWarnings: true}
	if err := codec.JSON.Unmarshal(body, request.Filter); err != nil {
		return reply{}, err
	}
	var points []point
	for range maxHeatPages {
		found := new(events.Found)
		if err := c.call(r, "find", request, found); err != nil {
			return reply{}, err
		}
		for _, event := range found.Events {
			points = appendPlace(points, event)
		}
		if request.Page = found.Next; request.Page == "" || len(points) >= maxHeatPoints {
			break
		}
	}
	return packet(heatHeading{request.Page != ""}, []layer{{"heat", points}}, nil)
}

// appendPlace adds where an event left its thing. Decisions add nothing: heat is what players did.
func appendPlace(points []point, event *events.Event) []point {
	if kinds.Of(event).HasEntries() {
		return points
	}
	for touch := range kinds.Touches(event) {
		for _, place := range [][]float64{touch.To, touch.At} {
			if len(place) >= 2 {
				return append(points, point{place[0], place[1]})
			}
		}
	}
	return points
}
