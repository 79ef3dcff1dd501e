package console

import (
	"cmp"
	"net/http"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
)

const activityBuckets = 120

// activity is a histogram of a world's events over equal stretches of time.
type activity struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Bucket i holds the events after Edges[i], through Edges[i+1].
	Edges []uint64 `json:"edges"`
}

// activity answers for the part of the world's life that lies between since and until.
func (c *console) activity(r *http.Request) (reply, error) {
	began, err := c.began(r)
	if err != nil {
		return reply{}, err
	}
	name := r.PathValue("world")
	w, err := c.service.World(name, 0)
	if err != nil {
		return reply{}, err
	}
	latest := time.UnixMicro(w.Time)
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

// moment answers with the last seq that the world had at a time.
func (c *console) moment(r *http.Request) (reply, error) {
	at, err := timeParameter(r, "time", time.Now())
	if err != nil {
		return reply{}, err
	}
	began, err := c.began(r)
	if err != nil {
		return reply{}, err
	}
	if at.Before(began) {
		return reply{}, events.Errorf(events.NotFound, "%s is before world %s began; choose a time after %s",
			clock.Format(at), r.PathValue("world"), clock.Format(began))
	}
	seq, err := c.service.SeqAt(r.PathValue("world"), at)
	if err != nil {
		return reply{}, err
	}
	return jsonReply(seq)
}

// began returns the time of the first event of the request's world.
func (c *console) began(r *http.Request) (time.Time, error) {
	first := new(events.History)
	if err := c.call(r, "read", &events.ReadRequest{Limit: 1}, first); err != nil {
		return time.Time{}, err
	}
	if len(first.Events) == 0 {
		return time.Time{}, events.Errorf(events.NotFound, "world %s has no events yet", r.PathValue("world"))
	}
	return first.Events[0].Time.AsTime(), nil
}
