package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/export"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client"
)

// stateExport is what export's flags say about states.
type stateExport struct {
	isOn    bool
	at      []string
	mapName string
	dates   *calendar

	// requests has one for each moment.
	requests []*events.StateRowsRequest
}

func stateFlags(cmd *cobra.Command, dates *calendar) *stateExport {
	s := &stateExport{dates: dates}
	cmd.Flags().BoolVar(&s.isOn, "state", false, "write every instance and actor, designed ones included, and no events")
	cmd.Flags().StringArrayVar(&s.at, "at", nil, "with --state: the `MOMENT`, of which there may be several (default now)")
	cmd.Flags().StringVar(&s.mapName, "map", "", "with --state: only the levels of this `MAP`, beside any --level")
	cmd.MarkFlagsMutuallyExclusive("state", "after")
	cmd.MarkFlagsMutuallyExclusive("state", "cursor")
	return s
}

// read checks the flags, and makes the requests.
func (s *stateExport) read(filter *events.Filter, isOfAllWorlds bool) error {
	switch {
	case !s.isOn && (len(s.at) > 0 || s.mapName != ""):
		return program.Usagef("--at and --map go with --state; events are picked by --since, --until and --level")
	case !s.isOn:
		return nil
	case !namesOnlyLevels(filter):
		return program.Usagef("--state takes only --level, --map and --at; pick among its rows in your query")
	case len(s.at) == 0:
		s.at = []string{"now"}
	}
	for _, text := range s.at {
		m, err := s.dates.moment("--at", text)
		if err != nil {
			return err
		}
		if m.Seq != nil && isOfAllWorlds {
			return program.Usagef("--at %s is a seq, which is another moment in each world; give a time", word(text))
		}
		request := &events.StateRowsRequest{Levels: filter.Only.GetLevels(), Map: s.mapName, AtSeq: m.Seq, Slot: m.Slot}
		if m.Time != nil {
			request.AtTime = timestamppb.New(m.Time.Time)
		}
		s.requests = append(s.requests, request)
	}
	return nil
}

func (e *exporting) writeStates(ctx context.Context, s *stateExport, formatName string, out io.Writer) error {
	format, err := export.State.FormatNamed(formatName)
	if err != nil {
		return err
	}
	to := format(out)
	tables := len(s.requests) * len(e.worlds)
	advance, done := e.progress("exporting", int64(tables))
	defer done()
	var unfit []error
	for _, request := range s.requests {
		for _, w := range e.worlds {
			// Of many worlds, some may lack the slot, be younger than the moment, or have had it trimmed.
			err := e.writeState(ctx, w.World, proto.CloneOf(request), s.dates.now, to)
			if client.HasCode(err, events.NotFound) || client.HasCode(err, events.TooOld) {
				unfit = append(unfit, err)
			} else if err != nil {
				return err
			}
			advance(1)
		}
	}
	if len(unfit) > 0 && len(unfit) == tables {
		return unfit[0]
	} else if len(unfit) > 0 {
		e.warnf("%s left out, the first for this: %v", count(len(unfit), "state"), unfit[0])
	}
	return to.Close()
}

func (e *exporting) writeState(
	ctx context.Context, world string, request *events.StateRowsRequest, now time.Time, to export.Writer[*events.StateRow],
) error {
	// Rows get the time that was asked for, so that a world in which nothing has happened lately is under the right day.
	asked := request.AtTime
	if request.AtSeq == nil && request.Slot == "" {
		asked = cmp.Or(asked, timestamppb.New(now))
	}
	for {
		var page events.StateRowPage
		err := e.client.Call(ctx, world, "state_rows", request, &page)
		if err != nil && request.Page != "" {
			return fmt.Errorf("the state of %s broke off: %s; export it again", world, err.Error())
		} else if err != nil {
			return err
		}
		e.warnOfFilter(page.Warnings)
		for _, row := range page.Rows {
			row.Time = cmp.Or(asked, row.Time)
		}
		if err := to.Write(page.Rows); err != nil {
			return err
		}
		e.rows += len(page.Rows)
		e.cursor.Worlds[world] = page.Seq
		if page.Next == "" {
			return nil
		}
		request.Page = page.Next
	}
}
