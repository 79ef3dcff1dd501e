package console

import (
	"net/http"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/search"
)

type heatHeading struct {
	// Cut is set if older events were left out.
	Cut bool `json:"cut"`
}

// heat answers with the places of the latest events that the filter in the body picks.
func (c *console) heat(r *http.Request) (reply, error) {
	filter := new(events.Filter)
	if err := readMessage(r, filter); err != nil {
		return reply{}, err
	}
	_, w, err := c.worldAt(r)
	if err != nil {
		return reply{}, err
	}
	matcher, err := search.Compile(filter, w)
	if err != nil {
		return reply{}, err
	}
	var points []point
	cut, err := c.scan(r, filter, func(event *events.Event) bool {
		if places := placesOf(event); len(places) > 0 {
			// A filter picks a move by either end, and the heat belongs at that one.
			picked := max(0, slices.IndexFunc(places, matcher.Covers))
			points = append(points, pointOf(places[picked]))
		}
		return true
	})
	if err != nil {
		return reply{}, err
	}
	return packet(heatHeading{cut}, []layer{{"heat", points}}, nil)
}
