package console

import (
	"iter"
	"net/http"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// maxScanned bounds the events that one answer looks at.
const maxScanned = 100_000

// newest yields the events that a request finds, newest first.
func (c *console) newest(r *http.Request, request *events.FindRequest) iter.Seq2[*events.Event, error] {
	request.NewestFirst = true
	request.WithoutWarnings = true
	return func(yield func(*events.Event, error) bool) {
		for page, err := range c.clientFor(r).Find(r.Context(), r.PathValue("world"), request) {
			if err != nil {
				yield(nil, err)
				return
			}
			for _, event := range page.Events {
				if !yield(event, nil) {
					return
				}
			}
		}
	}
}

// scan shows the newest events that a filter picks to a visitor, which returns whether it has room for more. It keeps
// within the request's after and through, and reports whether it has left older events out.
func (c *console) scan(r *http.Request, filter *events.Filter, visit func(*events.Event) bool) (cut bool, err error) {
	request := &events.FindRequest{Filter: filter}
	if request.After, err = seqParameter(r, "after"); err != nil {
		return false, err
	}
	if request.Through, err = seqParameter(r, "through"); err != nil {
		return false, err
	}
	hasRoom := true
	scanned := 0
	for event, err := range c.newest(r, request) {
		if err != nil {
			return false, err
		}
		if !hasRoom || scanned == maxScanned {
			return true, nil
		}
		hasRoom = visit(event)
		scanned++
	}
	return false, nil
}

// placesOf lists where an event left its thing, and then where it found it. A decision has none, being no one's deed.
func placesOf(event *events.Event) (places [][]float64) {
	if kinds.Of(event).HasEntries() {
		return nil
	}
	for touch := range kinds.Touches(event) {
		for _, place := range [][]float64{touch.To, touch.At} {
			if len(place) == 3 {
				places = append(places, place)
			}
		}
	}
	return places
}
