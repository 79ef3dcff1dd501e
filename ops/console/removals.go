package console

import (
	"net/http"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// maxRemovals bounds one answer, and what the page keeps.
const maxRemovals = 20_000

type removalList struct {
	// Things are the newest first. Cut is set if older ones were left out.
	Things []thing `json:"things"`
	Cut    bool    `json:"cut"`
}

// removals answers with what was removed in the span of the filter in the body, for the marks that no state has: what
// play has made leaves no record when it goes. Designed things count only if the span has an end, since over all of
// history they would cover what has long regrown.
func (c *console) removals(r *http.Request) (reply, error) {
	filter := new(events.Filter)
	if err := readMessage(r, filter); err != nil {
		return reply{}, err
	}
	if filter.Only == nil {
		filter.Only = new(events.Selection)
	}
	filter.Only.Types = []string{kinds.InstanceRemoved.Name, kinds.ActorDestroyed.Name}
	hasSpan := filter.Since != nil || filter.Until != nil
	list := removalList{Things: []thing{}}
	cut, err := c.scan(r, filter, func(event *events.Event) bool {
		if removed, wasMade := removedBy(event); removed != nil && (wasMade || hasSpan) {
			list.Things = append(list.Things, *removed)
		}
		return len(list.Things) < maxRemovals
	})
	if err != nil {
		return reply{}, err
	}
	list.Cut = cut
	return jsonReply(list)
}

// removedBy returns nil for a thing without a place.
func removedBy(event *events.Event) (_ *thing, wasMade bool) {
	places := placesOf(event)
	if len(places) == 0 {
		return nil, false
	}
	story := &events.StoryRequest{Level: event.Level, NamedAt: event.Seq}
	removed := &thing{Layer: goneThing, At: pointOf(places[0]), Story: asJSON[*events.StoryRequest]{story}}
	if e := event.GetActorDestroyed(); e != nil {
		story.Actor = e.Actor
		removed.Name = e.Actor
		return removed, e.Spawned
	}
	e := event.GetInstanceRemoved()
	story.Instance = &events.InstanceKey{Actor: e.Actor, Component: e.Component, At: e.At, Nth: e.Nth, Added: e.Added}
	removed.Name = e.Mesh
	return removed, e.Added
}
