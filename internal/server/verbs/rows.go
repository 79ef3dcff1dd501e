package verbs

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/rows"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/wire/lineage"
)

var analyticsVerbs = []Verb{
	{"rows", "Get history as flat rows, by a filter", OneWorld, paged((*call).rows)},
	{"state_rows", "Get a state as flat rows, with all that is as designed", OneWorld, paged((*call).stateRows)},
	{"refill", "Send a world's rows to the feed again", OneWorld, typed((*call).refill)},
}

// rowsTokenFormat holds the seq and the part to go on from, and the last seq.
const rowsTokenFormat = "%d-%d-%d"

func (c *call) rows(request *events.RowsRequest) (*events.RowPage, error) {
	pages := c.pager()
	w, err := c.World(c.world, 0)
	if err != nil {
		return nil, err
	}
	if err := c.reserve(pageBytes); err != nil {
		return nil, err
	}
	head := c.store.Head(c.world)
	place, err := c.placeOf(request, head)
	if err != nil {
		return nil, err
	}
	after := place.Seq
	isBroken := after < request.After
	// The mark's row says which rows are void, so a reader that has some gets it whatever its filter picks.
	beginsWithMark := isBroken && lineage.At(head, after+1) != nil
	if beginsWithMark {
		after++
	}
	search, err := c.search(request.Filter, w)
	if err != nil {
		return nil, err
	}
	search.From, search.Effort = max(search.From, after+1), findEffort
	var firstPart uint32
	if request.Page != "" {
		if err := pages.scan(request.Page, rowsTokenFormat, &search.From, &firstPart, &search.Through); err != nil {
			return nil, err
		}
		if search.Through > w.Seq {
			return nil, notANext(request.Page)
		}
	}
	page := &events.RowPage{Through: max(search.Through, after)}
	if request.Page == "" {
		if page.Warnings, err = c.warningsAfter(request.Filter, after, w); err != nil {
			return nil, err
		}
		if isBroken {
			page.VoidFrom = place.Seq + 1
		}
		if beginsWithMark {
			row, err := c.firstRowAt(after, place)
			if err != nil {
				return nil, err
			}
			page.Rows = append(page.Rows, row)
		}
	}
	next, err := c.fillRows(page, search, firstPart, place.Floor)
	if err != nil {
		return nil, err
	}
	if page.VoidFrom != 0 && (len(page.Rows) == 0 || page.Rows[0].Seq != page.VoidFrom) {
		page.Rows = slices.Insert(page.Rows, 0, breakRow(place, head))
	}
	if next != nil {
		page.Next = pages.token(rowsTokenFormat, next.seq, next.part, page.Through)
		page.Reached = next.seq - 1
		return page, nil
	}
	page.Reached = page.Through
	page.Lineage, err = c.lineageAt(page.Through, place, head)
	return page, err
}

// rowKey is where a row lies in its world's log.
type rowKey struct {
	seq  uint64
	part uint32
}

// fillRows adds what a search finds from a part of its first event on, and returns where the next page begins, or nil.
func (c *call) fillRows(page *events.RowPage, found *search.Search, firstPart uint32, leastEpoch uint64) (*rowKey, error) {
	maker, first, budget := rows.Maker{World: c.world}, found.From, c.budget
	for hit, err := range c.index.Hits(found) {
		if err != nil {
			return nil, err
		}
		for thing, row := range maker.Rows(hit.Record, hit.Seq) {
			if row.Seq == first && row.Part < firstPart || !found.Matcher.Picks(hit.Seq, hit.Fact, thing) {
				continue
			}
			row.Epoch = max(row.Epoch, leastEpoch)
			if row.SizeVT() > protobufPageBytes {
				row.Detail = rows.Omitted
			}
			if budget -= row.SizeVT() + 3; budget < 0 && len(page.Rows) > 0 {
				return &rowKey{row.Seq, row.Part}, nil
			}
			page.Rows = append(page.Rows, row)
		}
	}
	if !found.Over() {
		return &rowKey{seq: found.From}, nil
	}
	return nil, nil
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
