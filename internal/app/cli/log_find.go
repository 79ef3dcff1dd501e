package cli

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
)

// search is a log that goes by the verb find.
type search struct {
	*app
	client *client.Client
	world  string
	filter *events.Filter
	// after moves on as events are printed.
	after  uint64
	asJSON bool
	// withWorldEvents is as in a FindRequest, and isWarned is set once the filter's warnings are printed.
	withWorldEvents, isWarned bool
}

func (s *search) request() *events.FindRequest {
	request := &events.FindRequest{
		Filter: s.filter, After: s.after, WithWorldEvents: s.withWorldEvents, WithoutWarnings: s.isWarned,
	}
	s.isWarned = true
	return request
}

func (a *app) printEvents(list []*events.Event, asJSON bool) error {
	for _, event := range list {
		if !asJSON {
			a.printf("%s", describeEvent(event))
		} else if err := a.printMessage(event); err != nil {
			return err
		}
	}
	return a.flush()
}

// print prints all that is found or, unless last is 0, that many of the newest.
func (s *search) print(ctx context.Context, last uint32, follow bool) (err error) {
	// The epoch is asked for first, so that no restore can come unnoticed between that and the events.
	var now *events.History
	if follow {
		if now, err = head(ctx, s.client, s.world); err != nil {
			return err
		}
	}
	if last > 0 {
		err = s.printLast(ctx, last)
	} else {
		err = s.printNew(ctx)
	}
	for follow && err == nil {
		s.client.Patience = 0
		request := &events.ReadRequest{After: s.after, Epoch: now.Epoch, Wait: followWait, Limit: 1}
		now, err = s.client.Read(ctx, s.world, request)
		if err != nil {
			return err
		}
		s.after = s.afterRestore(s.world, s.after, now)
		// A search names no epoch, so it must not be the request that waits through a restart.
		if now.Seq > s.after {
			err = s.printNew(ctx)
		}
	}
	return err
}

func (s *search) printNew(ctx context.Context) error {
	for page, err := range s.client.Find(ctx, s.world, s.request()) {
		if err == nil {
			s.warnOfFilter(page.Warnings)
			err = s.printEvents(page.Events, s.asJSON)
		}
		if err != nil {
			return err
		}
		s.after = max(s.after, page.Through)
	}
	return nil
}

func (s *search) printLast(ctx context.Context, last uint32) error {
	request := s.request()
	request.NewestFirst = true
	request.Limit = last
	var list []*events.Event
	var warnings []*events.Issue
	for page, err := range s.client.Find(ctx, s.world, request) {
		if err != nil {
			return err
		}
		list = append(list, page.Events...)
		warnings = append(warnings, page.Warnings...)
		s.after = max(s.after, page.Through)
		if len(list) >= int(last) {
			list = list[:last]
			// What is trimmed would not have been printed.
			warnings = withoutIssues(warnings, events.HistoryTrimmed)
			break
		}
	}
	s.warnOfFilter(warnings)
	slices.Reverse(list)
	return s.printEvents(list, s.asJSON)
}

func (s *search) printCount(ctx context.Context) error {
	found, err := s.client.Tally(ctx, s.world, s.filter, s.after)
	if err != nil {
		return err
	}
	s.warnOfFilter(found.Warnings)
	sum := found.Tally
	slices.SortStableFunc(sum.Rows, func(a, b *events.TallyRow) int { return cmp.Compare(b.Events, a.Events) })
	if s.asJSON {
		return s.printMessage(sum)
	}
	var undone, partly uint64
	for _, row := range sum.Rows {
		undone += row.Undone
		partly += row.PartlyUndone
	}
	total := count(int(sum.Events), "event") + " in all"
	if undone+partly > 0 {
		total += ": " + tallyOf("", []amount{{int(undone), "undone"}, {int(partly), "partly undone"}})
	}
	if sum.Events > 0 {
		s.printTally(sum.Rows, undone+partly > 0)
	}
	s.printf("%s", total)
	return nil
}

func (s *search) printTally(tally []*events.TallyRow, withUndone bool) {
	rows := [][]string{{"PLAYER", "TYPE", "EVENTS", "FIRST", "LAST", "UNDONE"}}
	for _, row := range tally {
		undone := strconv.FormatUint(row.Undone, 10)
		if row.PartlyUndone > 0 {
			undone += ", and " + strconv.FormatUint(row.PartlyUndone, 10) + " partly"
		}
		rows = append(rows, []string{
			word(cmp.Or(row.Player, "-")), row.Type, strconv.FormatUint(row.Events, 10),
			describeWhen(row.FirstTime, row.FirstSeq), describeWhen(row.LastTime, row.LastSeq), undone,
		})
	}
	if !withUndone {
		for i, row := range rows {
			rows[i] = row[:len(row)-1]
		}
	}
	s.printTable(rows)
}
