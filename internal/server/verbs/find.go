package verbs

import (
	"fmt"
	"time"

	"github.com/oklog/ulid/v2"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
)

// findEffort keeps one answer to about a second.
const findEffort = 500_000

const findTokenFormat = "%d-%d-%d"

func (c *call) find(request *events.FindRequest) (*events.Found, error) {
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
		if _, err := fmt.Sscanf(request.Page, findTokenFormat, &search.From, &search.Through, &found.Through); err != nil || search.Through > w.Seq {
			return nil, events.Errorf(events.Invalid, "page: %.80q is not the next of an answer", request.Page)
		}
	}
	if request.Count {
		found.Tally, err = c.tally(search)
	} else {
		found.Events, err = c.list(search, int(request.Limit))
	}
	if !search.Over() {
		found.Next = fmt.Sprintf(findTokenFormat, search.From, search.Through, found.Through)
	}
	return found, err
}

// search returns a search of a world's log up to its seq, within the filter's times.
func (c *call) search(filter *events.Filter, w *world.World) (*search.Search, error) {
	matcher, err := search.Compile(filter, w)
	if err == nil {
		err = c.index.LearnClasses(c.world, matcher)
	}
	search := &search.Search{World: c.world, Matcher: matcher, From: 1, Through: w.Seq}
	if since := filter.GetSince(); since != nil && err == nil {
		search.From, err = c.store.SeqAt(c.world, since.AsTime().UnixMicro()-1)
		search.From++
	}
	if until := filter.GetUntil(); until != nil && err == nil {
		search.Through, err = c.store.SeqAt(c.world, until.AsTime().UnixMicro())
		if search.Through = min(search.Through, w.Seq); err == nil && search.Through == 0 {
			err = events.Errorf(events.NotFound, "filter.until: %s is before world %s began", until.AsTime().Format(time.RFC3339), c.world)
		}
	}
	return search, err
}

func (c *call) list(search *search.Search, limit int) ([]*events.Event, error) {
	var list []*events.Event
	budget := c.budget
	for hit, err := range c.index.Hits(search) {
		if err != nil {
			return nil, err
		}
		kinds.Trim(hit.Fact, func(t kinds.Touch) bool { return search.Matcher.Picks(hit.Seq, hit.Fact, t) })
		list = append(list, stamped(hit.Fact, hit.Seq, hit.Record))
		if budget -= hit.Fact.SizeVT() + 3; budget <= 0 || len(list) == limit {
			break
		}
	}
	return list, nil
}

// stamped fills in what an event's record holds for it.
func stamped(event *events.Event, seq uint64, record *stored.Record) *events.Event {
	event.Seq, event.Time, event.Shard = seq, timestamppb.New(time.UnixMicro(record.Time)), record.Shard
	if len(record.BatchId) == len(ulid.ULID{}) {
		event.BatchId = ulid.ULID(record.BatchId).String()
	}
	return event
}

func (c *call) tally(search *search.Search) (*events.Tally, error) {
	type heading struct{ player, kind string }
	tally, rows, budget := new(events.Tally), map[heading]*events.TallyRow{}, c.budget
	for hit, err := range c.index.Hits(search) {
		if err != nil {
			return nil, err
		}
		h := heading{hit.Fact.Player, hit.Fact.Type()}
		row := rows[h]
		if row == nil {
			at := timestamppb.New(time.UnixMicro(hit.Record.Time))
			row = &events.TallyRow{Player: h.player, Type: h.kind, FirstSeq: hit.Seq, LastSeq: hit.Seq, FirstTime: at, LastTime: at}
			rows[h], tally.Rows, budget = row, append(tally.Rows, row), budget-row.SizeVT()-8
		}
		if hit.Seq < row.FirstSeq {
			row.FirstSeq, row.FirstTime = hit.Seq, timestamppb.New(time.UnixMicro(hit.Record.Time))
		} else {
			row.LastSeq, row.LastTime = hit.Seq, timestamppb.New(time.UnixMicro(hit.Record.Time))
		}
		if row.Events, tally.Events = row.Events+1, tally.Events+1; budget <= 0 {
			break
		}
	}
	return tally, nil
}
