package console

import (
	"net/http"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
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
	request := &events.FindRequest{Filter: new(events.Filter), NewestFirst: true}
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
			m := event.ProtoReflect()
			if body := m.WhichOneof(m.Descriptor().Oneofs().ByName("body")); body != nil {
				points = appendPlace(points, m.Get(body).Message())
			}
		}
		if request.Page = found.Next; request.Page == "" || len(points) >= maxHeatPoints {
			break
		}
	}
	return packet(heatHeading{request.Page != ""}, []layer{{"heat", points}}, nil)
}

// appendPlace goes by reflection, so that every kind of event with a place counts.
// Decisions have none of their own: heat is what players did.
func appendPlace(points []point, body protoreflect.Message) []point {
	for _, name := range []protoreflect.Name{"to", "at"} {
		field := body.Descriptor().Fields().ByName(name)
		if field == nil || !field.IsList() || field.Kind() != protoreflect.DoubleKind {
			continue
		}
		if place := body.Get(field).List(); place.Len() >= 2 {
			return append(points, point{place.Get(0).Float(), place.Get(1).Float()})
		}
	}
	return points
}
