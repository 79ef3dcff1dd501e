package console

import (
	"cmp"
	"net/http"
	"time"

	"github.com/coppice/coppice/events"
)

const activityBuckets = 120

// activity is a histogram of a world's events over equal stretches of time.
type activity struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Bucket i holds the events after Edges[i], through Edges[i+1].
	Edges []uint64 `json:"edges"`
}

// activity answers for the part of the kept history that lies between since and until.
func (c *console) activity(r *http.Request) (reply, error) {
	first, err := c.firstEvent(r)
	if err != nil {
		return reply{}, err
	}
	name := r.PathValue("world")
	w, err := c.service.World(name, 0)
	if err != nil {
		return reply{}, err
	}
	latest := time.UnixMicro(w.Time)
	began := latest
	if first != nil {
		began = first.Time.AsTime()
	}
	since, errSince := timeParameter(r, "since", began)
	until, errUntil := timeParameter(r, "until", latest)
	if err := cmp.Or(errSince, errUntil); err != nil {
		return reply{}, err
	}
	from := min(max(since.UnixMicro(), began.UnixMicro()), w.Time)
	to := min(max(until.UnixMicro(), from), w.Time)

	answer := activity{time.UnixMicro(from).UTC(), time.UnixMicro(to).UTC(), make([]uint64, activityBuckets+1)}
	before := from - 1
	for i := range answer.Edges {
		edge := before + (to-before)*int64(i)/activityBuckets
		if answer.Edges[i], err = c.service.SeqAt(name, time.UnixMicro(edge)); err != nil {
			return reply{}, err
		}
	}
	return jsonReply(answer)
}

// firstEvent returns the oldest that the request's world keeps, or nil.
func (c *console) firstEvent(r *http.Request) (*events.Event, error) {
	page := new(events.History)
	if err := c.call(r, "read", &events.ReadRequest{Limit: 1}, page); err != nil || len(page.Events) == 0 {
		return nil, err
	}
	return page.Events[0], nil
}
