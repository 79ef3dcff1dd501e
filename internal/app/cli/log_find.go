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
	if last > 0 {
		err = s.printLast(ctx, last)
	} else {
		err = s.printNew(ctx)
	}
	for follow && err == nil {
		s.client.Patience = 0
		if _, err = s.client.Read(ctx, s.world, &events.ReadRequest{After: s.after, Wait: followWait, Limit: 1}); err == nil {
			err = s.printNew(ctx)
		}
	}
	return err
}

func (s *search) printNew(ctx context.Context) error {
	for page, err := range s.client.Find(ctx, s.world, &events.FindRequest{Filter: s.filter, After: s.after}) {
		if err == nil {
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
	var list []*events.Event
	for page, err := range s.client.Find(ctx, s.world, &events.FindRequest{Filter: s.filter, After: s.after, NewestFirst: true, Limit: last}) {
		if err != nil {
			return err
		}
		if list, s.after = append(list, page.Events...), max(s.after, page.Through); len(list) >= int(last) {
			list = list[:last]
			break
		}
	}
	slices.Reverse(list)
	return s.printEvents(list, s.asJSON)
}

func (s *search) printCount(ctx context.Context) error {
	sum, err := s.client.Tally(ctx, s.world, s.filter, s.after)
	if err != nil {
		return err
	}
	slices.SortStableFunc(sum.Rows, func(a, b *events.TallyRow) int { return cmp.Compare(b.Events, a.Events) })
	if s.asJSON {
		return s.printMessage(sum)
	}
	if sum.Events > 0 {
		rows := [][]string{{"PLAYER", "TYPE", "EVENTS", "FIRST", "LAST"}}
		for _, row := range sum.Rows {
			rows = append(rows, []string{
				word(cmp.Or(row.Player, "-")), row.Type, strconv.FormatUint(row.Events, 10),
				describeWhen(row.FirstTime, row.FirstSeq), describeWhen(row.LastTime, row.LastSeq),
			})
		}
		s.printTable(rows)
	}
	s.printf("%s in all", count(int(sum.Events), "event"))
	return nil
}
