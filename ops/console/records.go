package console

import (
	"maps"
	"net/http"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/things"
)

const (
	recordsAPage = 25
	// maxComparedBytes bounds what a comparison holds, and entryBytes is what a record takes beside its content.
	maxComparedBytes = 256 << 20
	entryBytes       = 800
)

// recordPage is a stretch of a slot's records, or of those in which two states differ.
type recordPage struct {
	// Seqs has that of each state.
	Seqs  []uint64 `json:"seqs"`
	Total int      `json:"total"`
	// Page counts from 1. It is the last if the one that was asked for is past that.
	Page    int         `json:"page"`
	First   int         `json:"first"`
	Records []inspected `json:"records"`
}

// pager keeps the wanted page of the rows that it is given, or else the last.
type pager struct {
	wanted, total int
	// rows have an entry for each state.
	rows []row
}

type row struct {
	id      entryID
	entries []entry
}

func (p *pager) add(r row) {
	page := p.total/recordsAPage + 1
	startsPage := p.total%recordsAPage == 0
	p.total++
	if page > p.wanted {
		return
	}
	if startsPage {
		p.rows = p.rows[:0]
	}
	p.rows = append(p.rows, r)
}

// records answers with a page of a slot. With against, which is another slot or empty for the present, it compares.
func (c *console) records(r *http.Request) (reply, error) {
	query := r.URL.Query()
	wanted, err := pageParameter(r)
	if err != nil {
		return reply{}, err
	}
	p := &pager{wanted: wanted}
	answer := recordPage{Records: []inspected{}}
	if query.Has("against") {
		answer.Seqs, err = c.compare(r, query.Get("slot"), query.Get("against"), p)
	} else {
		answer.Seqs = make([]uint64, 1)
		answer.Seqs[0], err = c.eachEntry(r, query.Get("slot"), func(e entry) error {
			p.add(row{e.entryID, []entry{e}})
			return nil
		})
	}
	if err != nil {
		return reply{}, err
	}
	_, today, err := c.worldAt(r)
	if err != nil {
		return reply{}, err
	}
	for _, row := range p.rows {
		thing, err := inspect(today, row.id, row.entries...)
		if err != nil {
			return reply{}, err
		}
		answer.Records = append(answer.Records, thing)
	}
	answer.Total = p.total
	answer.Page = min(wanted, max(p.total-1, 0)/recordsAPage+1)
	answer.First = (answer.Page-1)*recordsAPage + 1
	return jsonReply(answer)
}

// eachEntry visits the records of a slot or, without one, of the present. It returns the state's seq.
func (c *console) eachEntry(r *http.Request, slot string, visit func(entry) error) (seq uint64, err error) {
	request := &events.StateRequest{Slot: slot, WithAllPlayers: true, WithDesign: true}
	hasLists := false
	var component entryID
	for {
		page := new(events.State)
		if err := c.call(r, "state", request, page); err != nil {
			return 0, err
		}
		for _, e := range entriesOf(page) {
			if e.entryID == component { // A page has cut it in two.
				continue
			}
			if e.kind == "component" {
				component = e.entryID
			}
			if err := visit(e); err != nil {
				return 0, err
			}
		}
		hasLists = hasLists || hasWholeList(page)
		request.Page = page.Next
		switch {
		case page.Next != "":
		case hasLists:
			return page.Seq, c.eachRemovalFromLists(r, slot, page.Seq, visit)
		default:
			return page.Seq, nil
		}
	}
}

func (c *console) eachRemovalFromLists(r *http.Request, slot string, seq uint64, visit func(entry) error) error {
	_, today, err := c.worldAt(r)
	if err != nil {
		return err
	}
	w, err := c.service.World(r.PathValue("world"), seq)
	if err == nil && slot != "" {
		w, err = things.UnderToday(today, w, today.Slots.At(world.Name(slot)))
	}
	if err != nil {
		return err
	}
	for e, err := range removalsFromLists(w) {
		if err != nil {
			return err
		}
		if err := visit(e); err != nil {
			return err
		}
	}
	return nil
}

// compare gives a pager the things in which two states differ, and returns the states' seqs.
func (c *console) compare(r *http.Request, a, b string, p *pager) (seqs []uint64, err error) {
	pairs := map[entryID][2]entry{}
	held := 0
	for side, slot := range []string{a, b} {
		seq, err := c.eachEntry(r, slot, func(e entry) error {
			pair := pairs[e.entryID]
			pair[side] = e
			if side == 1 && pair[0].standing == e.standing && proto.Equal(pair[0].message, e.message) {
				delete(pairs, e.entryID)
				return nil
			}
			pairs[e.entryID] = pair
			if held += entryBytes + proto.Size(e.message); held > maxComparedBytes {
				return events.Errorf(events.TooLarge, "the states are too large to compare here; use `coppice diff`")
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		seqs = append(seqs, seq)
	}
	for _, id := range slices.SortedFunc(maps.Keys(pairs), entryID.compare) {
		pair := pairs[id]
		p.add(row{id, pair[:]})
	}
	return seqs, nil
}
