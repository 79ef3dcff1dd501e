package verbs

import (
	"fmt"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/rows"
)

// stateRowsToken holds the world's seq, that of the slot or 0, and the place of the next row.
const stateRowsToken = "%d-%d-%d-%d-%d"

func (c *call) stateRows(request *events.StateRowsRequest) (*events.StateRowPage, error) {
	pages := c.pager()
	today, saved, from, err := c.startOfRows(pages, request)
	if err != nil {
		return nil, err
	}
	w, err := c.asLoaded(today, saved)
	if err != nil {
		return nil, err
	}
	state := rows.State{Name: c.world, World: w, Designs: c.history.Designs()}
	if state.Levels, err = tabledLevels(request, w); err != nil {
		return nil, err
	}
	if err := c.reserve(pageBytes); err != nil {
		return nil, err
	}

	page := &events.StateRowPage{Seq: w.Seq}
	if request.Page == "" {
		if page.Warnings, err = c.warningsOfRows(request, state); err != nil {
			return nil, err
		}
	}
	var next *rows.Place
	page.Rows, next, err = state.Page(from, c.budget)
	if next != nil {
		c.history.Keep(c.world, today)
		page.Next = pages.token(stateRowsToken, today.Seq, saved, next.Level, next.Actor, next.Row)
	}
	return page, err
}

// startOfRows is [call.firstPage] and [call.laterPage] for rows.
func (c *call) startOfRows(
	pages pager, request *events.StateRowsRequest,
) (today *world.World, saved uint64, from rows.Place, err error) {
	head, err := c.head()
	if err != nil {
		return nil, 0, from, err
	}
	moment := &events.StateRequest{
		AtSeq: request.AtSeq, AtTime: request.AtTime, Slot: request.Slot, Memory: request.Memory,
		Levels: request.Levels, Map: request.Map,
	}
	if err := checkStateRequest(moment); err != nil {
		return nil, 0, from, err
	}
	switch {
	case request.Page != "":
		var seq uint64
		if err := pages.scan(request.Page, stateRowsToken, &seq, &saved, &from.Level, &from.Actor, &from.Row); err != nil {
			return nil, 0, from, err
		}
		if saved > seq || seq > head.Seq || min(from.Level, from.Actor, from.Row) < 0 {
			return nil, 0, from, notANext(request.Page)
		}
		today, err = c.stateAt(seq)
		return today, saved, from, err
	case request.AtSeq == nil && request.AtTime == nil && request.Slot == "":
		// Nobody plays on rows, so they needn't wait for a level's build.
		today, err = c.sequencer.Current(c.world)
	default:
		today, saved, err = c.firstPage(moment)
	}
	return today, saved, from, err
}

// tabledLevels lists, in order, those of the levels with a design or a record that a request asks for.
func tabledLevels(request *events.StateRowsRequest, w *world.World) ([]string, error) {
	all := slices.Clone(w.Manifest.Levels())
	for name := range w.Levels.All() {
		all = append(all, string(name))
	}
	slices.Sort(all)
	all = slices.Compact(all)
	if len(request.Levels) == 0 && request.Map == "" {
		return all, nil
	}
	named := map[string]bool{}
	for _, level := range request.Levels {
		named[level] = true
	}
	var picked []string
	for _, level := range all {
		isPicked := named[level]
		if !isPicked && request.Map != "" {
			of, err := w.Manifest.MapOf(level)
			if err != nil {
				return nil, err
			}
			isPicked = of == request.Map
		}
		if isPicked {
			picked = append(picked, level)
		}
	}
	return picked, nil
}

func (c *call) warningsOfRows(request *events.StateRowsRequest, state rows.State) ([]*events.Issue, error) {
	var warnings []*events.Issue
	warn := func(code, format string, args ...any) {
		warnings = append(warnings, &events.Issue{Code: code, Message: fmt.Sprintf(format, args...)})
	}
	missing := slices.IndexFunc(request.Levels, func(level string) bool {
		_, isListed := slices.BinarySearch(state.Levels, level)
		return !isListed
	})
	if missing >= 0 {
		warn(events.UnknownName, "world %s has no level %q at that moment; check the name", c.world, request.Levels[missing])
	} else if request.Map != "" && len(state.Levels) == 0 {
		warn(events.UnknownName, "world %s has no map %q at that moment; check the name", c.world, request.Map)
	}
	unlisted, err := state.Unlisted()
	if unlisted > 0 {
		warn(events.InstancesNotMatched, "world %s has records that apply to nothing in its design, and have no rows: %d; "+
			"`coppice show` lists them", c.world, unlisted)
	}
	return warnings, err
}
