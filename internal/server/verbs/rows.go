package verbs

import (
	"fmt"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/rows"
)

var analyticsVerbs = []Verb{
	{"rows", "Get history as flat rows, by a filter", OneWorld, paged((*call).rows)},
	{"refill", "Send a world's rows to the feed again", OneWorld, typed((*call).refill)},
}

// rowsTokenFormat holds the seq and the part to go on from, and the last seq.
const rowsTokenFormat = "%d-%d-%d"

func (c *call) rows(request *events.RowsRequest) (*events.RowPage, error) {
	w, err := c.World(c.world, 0)
	if err != nil {
		return nil, err
	}
	if err := c.reserve(pageBytes); err != nil {
		return nil, err
	}
	if request.After > w.Seq {
		return nil, events.Errorf(events.Invalid, "after: %d is past world %s's last seq, %d; if the data was restored, export it again", request.After, c.world, w.Seq)
	}
	if base := c.store.Head(c.world).Base; request.After != 0 && request.After < base {
		return nil, events.Errorf(events.TooOld, "after: world %s keeps its history from seq %d on, so rows after %d would have a gap; start from 0", c.world, base, request.After)
	}
	search, err := c.search(request.Filter, w)
	if err != nil {
		return nil, err
	}
	search.From, search.Effort = max(search.From, request.After+1), findEffort
	var firstPart uint32
	if request.Page != "" {
		if _, err := fmt.Sscanf(request.Page, rowsTokenFormat, &search.From, &firstPart, &search.Through); err != nil || search.Through > w.Seq {
			return nil, events.Errorf(events.Invalid, "page: %.80q is not the next of an answer", request.Page)
		}
	}
	page := &events.RowPage{Through: max(search.Through, request.After)}
	if request.Page == "" {
		if page.Warnings, err = c.warningsAfter(request.Filter, request.After, w); err != nil {
			return nil, err
		}
	}
	maker, first, budget := rows.Maker{World: c.world}, search.From, c.budget
	for hit, err := range c.index.Hits(search) {
		if err != nil {
			return nil, err
		}
		for thing, row := range maker.Rows(hit.Record, hit.Seq) {
			if row.Seq == first && row.Part < firstPart || !search.Matcher.Picks(hit.Seq, hit.Fact, thing) {
				continue
			}
			if row.SizeVT() > protobufPageBytes {
				row.Detail = rows.Omitted
			}
			if budget -= row.SizeVT() + 3; budget < 0 && len(page.Rows) > 0 {
				page.Next, page.Reached = fmt.Sprintf(rowsTokenFormat, row.Seq, row.Part, page.Through), row.Seq-1
				return page, nil
			}
			page.Rows = append(page.Rows, row)
		}
	}
	if page.Reached = page.Through; !search.Over() {
		page.Next, page.Reached = fmt.Sprintf(rowsTokenFormat, search.From, 0, page.Through), search.From-1
	}
	return page, nil
}

func (c *call) refill(request *events.RefillRequest) (*events.Refill, error) {
	head, err := c.head()
	switch {
	case err != nil:
		return nil, err
	case c.feed == nil:
		return nil, events.Errorf(events.NotFound, "this service has no feed; start ingest with --feed")
	case request.After >= head.Seq:
		return nil, events.Errorf(events.Invalid, "after: world %s has nothing after seq %d; its last is %d", c.world, request.After, head.Seq)
	}
	if err := c.note("refill", request); err != nil {
		return nil, err
	}
	if err := c.feed.Refill(c.ctx, c.world, request.After); err != nil {
		return nil, events.Errorf(events.Unavailable, "the feed's stream doesn't take the rows (%v); try again", err)
	}
	return &events.Refill{After: request.After, Seq: head.Seq}, nil
}
