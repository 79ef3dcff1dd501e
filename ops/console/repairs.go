package console

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/wire/kinds"
)

const maxRepairs = 10

// pastRepair is one that was applied.
type pastRepair struct {
	// Event is its rolled_back.
	Event asJSON[*events.Event] `json:"event"`
	// Size counts the events that it wrote to change things, and End is the last of them.
	Size uint64 `json:"size"`
	End  uint64 `json:"end"`
	// Players are those whose events a rollback picked.
	Players []string `json:"players"`
	// UndoneBy is the id of its undo, unless that is undone in turn.
	UndoneBy string `json:"undone_by,omitempty"`
}

func allRepairs() *events.Filter {
	return &events.Filter{Only: &events.Selection{Types: []string{kinds.RolledBack.Name}}}
}

// repairs answers with the latest ones or, with an id, with that one.
func (c *console) repairs(r *http.Request) (reply, error) {
	wanted := r.URL.Query().Get("id")
	list := []pastRepair{}
	// Going back in time, an undo comes before what it reverses.
	undoneBy := map[string]string{}
	for event, err := range c.newest(r, &events.FindRequest{Filter: allRepairs(), Limit: maxRepairs}) {
		if err != nil {
			return reply{}, err
		}
		if undoes := event.GetRolledBack().Undoes; undoes != "" && undoneBy[event.BatchId] == "" {
			undoneBy[undoes] = event.BatchId
		}
		if wanted != "" && !strings.EqualFold(event.BatchId, wanted) {
			continue
		}
		past, err := c.sumUp(r, event)
		if err != nil {
			return reply{}, err
		}
		past.UndoneBy = undoneBy[event.BatchId]
		list = append(list, past)
		if wanted != "" || len(list) == maxRepairs {
			break
		}
	}
	if wanted != "" && len(list) == 0 {
		return reply{}, events.Errorf(events.NotFound, "the kept history has no repair %.40q; check the id and the world", wanted)
	}
	return jsonReply(list)
}

func (c *console) sumUp(r *http.Request, opening *events.Event) (past pastRepair, err error) {
	past = pastRepair{Event: asJSON[*events.Event]{opening}, End: opening.Seq, Players: []string{}}
	batch := &events.Filter{Only: &events.Selection{BatchIds: []string{opening.BatchId}}, Until: opening.Time}
	written, err := c.tally(r, batch, opening.Seq)
	if err != nil {
		return past, err
	}
	for _, row := range written {
		past.Size += row.Events
		past.End = max(past.End, row.LastSeq)
	}
	e := opening.GetRolledBack()
	e.Undone = nil
	e.PartlyUndone = nil
	if e.Filter != nil {
		past.Players, err = c.playersOf(r, opening)
	}
	return past, err
}

// playersOf lists those that a rollback's filter names or, if it names none, those that it picked.
func (c *console) playersOf(r *http.Request, opening *events.Event) ([]string, error) {
	filter := proto.CloneOf(opening.GetRolledBack().Filter)
	players := append([]string{}, filter.GetOnly().GetPlayers()...)
	if len(players) > 0 {
		return players, nil
	}
	filter.Until = cmp.Or(filter.Until, opening.Time)
	picked, err := c.tally(r, filter, 0)
	if client.HasCode(err, events.NotFound) { // Its area, or its span, is gone.
		return players, nil
	}
	for _, row := range picked {
		if row.Player != "" && row.FirstSeq < opening.Seq && kinds.Named(row.Type).Undoable {
			players = append(players, row.Player)
		}
	}
	slices.Sort(players)
	return slices.Compact(players), err
}

func (c *console) tally(r *http.Request, filter *events.Filter, after uint64) ([]*events.TallyRow, error) {
	found, err := c.clientFor(r).Tally(r.Context(), r.PathValue("world"), filter, after)
	return found.GetTally().GetRows(), err
}
