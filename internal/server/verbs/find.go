package verbs

import (
	"cmp"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
)

// findEffort keeps one answer to about a second.
const findEffort = 500_000

// markBytes is about what an undone_by takes.
const markBytes = 40

const findTokenFormat = "%d-%d-%d"

func (c *call) find(request *events.FindRequest) (*events.Found, error) {
	pages := c.pager()
	w, err := c.World(c.world, 0)
	if err != nil {
		return nil, err
	}
	if err := c.reserve(pageBytes); err != nil {
		return nil, err
	}
	search, err := c.search(request.Filter, w)
	if err != nil {
		return nil, err
	}
	found := &events.Found{Through: w.Seq}
	if request.Through != 0 {
		found.Through = min(found.Through, request.Through)
	}
	search.From, search.Through = max(search.From, min(request.After, w.Seq)+1), min(search.Through, found.Through)
	search.NewestFirst, search.Effort = request.NewestFirst, findEffort
	if request.Page != "" {
		if err := pages.scan(request.Page, findTokenFormat, &search.From, &search.Through, &found.Through); err != nil {
			return nil, err
		}
		if search.Through > w.Seq {
			return nil, notANext(request.Page)
		}
	}
	search.Matcher.WithWorldEvents = request.WithWorldEvents
	if request.Count {
		found.Tally, err = c.tally(search, w)
	} else {
		found.Events, err = c.list(search, int(request.Limit), w)
	}
	if !search.Over() {
		found.Next = pages.token(findTokenFormat, search.From, search.Through, found.Through)
	}
	if err == nil && request.Page == "" && !request.WithoutWarnings {
		found.Warnings, err = c.warningsAfter(request.Filter, request.After, w)
	}
	return found, err
}

// past returns what has become of the things in a frozen world's log.
func (c *call) past(w *world.World) *search.Past {
	return c.index.PastOf(c.world, w, search.Source{Designs: c.Designs(), StateAt: c.stateAt})
}

// search returns a search of a world's log up to its seq, within the filter's times.
func (c *call) search(filter *events.Filter, w *world.World) (*search.Search, error) {
	matcher, err := search.Compile(filter, w)
	if err == nil {
		err = c.past(w).Inform(matcher)
	}
	search := &search.Search{World: c.world, Matcher: matcher, From: 1, Through: w.Seq}
	if since := filter.GetSince(); since != nil && err == nil {
		search.From, err = c.store.SeqAt(c.world, since.AsTime().UnixMicro()-1)
		search.From++
	}
	if until := filter.GetUntil(); until != nil && err == nil {
		search.Through, err = c.store.SeqAt(c.world, until.AsTime().UnixMicro())
		if search.Through = min(search.Through, w.Seq); err == nil && search.Through == 0 {
			err = c.untilTooEarly(until.AsTime())
		}
	}
	return search, err
}

func (c *call) untilTooEarly(until time.Time) error {
	head := c.store.Head(c.world)
	if head.GetBase() == 0 {
		return events.Errorf(events.NotFound, "filter.until: %s is before world %s began", clock.Format(until), c.world)
	}
	return events.Errorf(events.NotFound,
		"filter.until: %s is before the history that world %s keeps; give a time after %s",
		clock.Format(until), c.world, clock.Format(time.UnixMicro(head.Horizon)))
}

// isContinuation is true for a rolled_back that only goes on with the sets of the one before it.
func isContinuation(fact *events.Event) bool { return fact.GetRolledBack().GetContinued() }

func (c *call) list(search *search.Search, limit int, w *world.World) ([]*events.Event, error) {
	var list []*events.Event
	budget := c.budget
	for hit, err := range c.index.Hits(search) {
		if err != nil {
			return nil, err
		}
		if isContinuation(hit.Fact) {
			continue
		}
		kinds.Trim(hit.Fact, func(t kinds.Touch) bool { return search.Matcher.Picks(hit.Seq, hit.Fact, t) })
		list = append(list, hit.Stamped())
		budget -= hit.Fact.SizeVT() + 3
		if hit.Seq < w.LastRollback {
			budget -= markBytes
		}
		if budget <= 0 || len(list) == limit {
			break
		}
	}
	return list, cmp.Or(search.Matcher.Err(), c.past(w).MarkUndone(list))
}

// stamped fills in what an event's record holds for it.
func stamped(event *events.Event, seq uint64, record *stored.Record) *events.Event {
	return search.Hit{Seq: seq, Record: record, Fact: event}.Stamped()
}
