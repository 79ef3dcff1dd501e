package console

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/server/access"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// repairRequest previews a repair or, with the preview's plan, applies it.
type repairRequest struct {
	question
	// Undo is a repair's id, and To a revert's moment. Without either, it is a rollback.
	Undo  string `json:"undo"`
	To    string `json:"to"`
	Force bool   `json:"force"`

	Plan     string `json:"plan"`
	ID       string `json:"id"`
	Operator string `json:"operator"`
	Reason   string `json:"reason"`
}

type repairAnswer struct {
	Repair asJSON[*events.Rollback] `json:"repair"`
	// Applied counts the things that were changed after all.
	Applied uint64 `json:"applied"`
	// To is a revert's moment in a form that stays the same, to apply it by.
	To string `json:"to,omitempty"`
	// Unused lists the terms that a revert doesn't go by.
	Unused []string `json:"unused,omitempty"`
	// Outside counts the events that a rollback's terms pick beyond its scope, such as in players' records.
	Outside uint64 `json:"outside"`
}

// repair is the only endpoint that writes.
func (c *console) repair(r *http.Request) (reply, error) {
	var request repairRequest
	if err := readJSON(r, &request); err != nil {
		return reply{}, err
	}
	request.Operator = cmp.Or(access.NameOf(r), strings.TrimSpace(request.Operator))
	request.Reason = strings.TrimSpace(request.Reason)
	filter, err := request.read()
	if err != nil {
		return reply{}, err
	}
	answer := &repairAnswer{Repair: asJSON[*events.Rollback]{new(events.Rollback)}}
	switch {
	case request.Undo != "":
		err = c.call(r, "rollback", request.rollback(nil), answer.Repair.message)
	case request.To != "":
		err = c.revert(r, &request, filter, answer)
	default:
		err = c.rollBack(r, &request, filter, answer)
	}
	if err != nil {
		return reply{}, err
	}
	if request.Plan != "" {
		answer.Applied = undo.Applied(answer.Repair.message)
	}
	return jsonReply(answer)
}

func (q *repairRequest) rollback(filter *events.Filter) *events.RollbackRequest {
	return &events.RollbackRequest{
		Filter: filter, Undo: q.Undo, Force: q.Force, Plan: q.Plan, Id: q.ID, Operator: q.Operator, Reason: q.Reason,
	}
}

func (c *console) rollBack(r *http.Request, request *repairRequest, filter *events.Filter, answer *repairAnswer) error {
	// Nobody chose the scope as a filter, so it doesn't count as one.
	if err := verbs.CheckRollback(request.rollback(filter)); err != nil {
		return err
	}
	reach := request.reach()
	err := c.call(r, "rollback", request.rollback(within(reach, filter)), answer.Repair.message)
	if err != nil || request.Plan != "" || reach.name() == "" {
		return err
	}
	anywhere, errAnywhere := c.countUndoable(r, filter)
	inside, err := c.countUndoable(r, within(reach, filter))
	answer.Outside = anywhere - min(inside, anywhere)
	return cmp.Or(errAnywhere, err)
}

// countUndoable counts the events that a filter picks, and that a rollback could still undo.
func (c *console) countUndoable(r *http.Request, filter *events.Filter) (count uint64, err error) {
	rows, err := c.tally(r, filter, 0)
	for _, row := range rows {
		if kinds.Named(row.Type).Undoable {
			count += row.Events - row.Undone
		}
	}
	return count, err
}

// placeTraits are the terms that a revert goes by.
var placeTraits = []string{"box", "near", "area"}

func (c *console) revert(r *http.Request, request *repairRequest, filter *events.Filter, answer *repairAnswer) error {
	for _, t := range request.Terms {
		isPlace := slices.Contains(placeTraits, t.Trait)
		if isPlace && t.Negated {
			return events.Errorf(events.Invalid, "a revert can't leave a place out; remove the term %s", t.setting())
		}
		if !isPlace && !slices.Contains(answer.Unused, t.Trait) {
			answer.Unused = append(answer.Unused, t.Trait)
		}
	}
	only := within(request.scope, filter).Only
	if len(only.Shapes)+len(only.Areas) == 0 {
		return events.Errorf(events.Invalid, "a revert needs a place; drag a box on the map, or add near or area")
	}
	to, err := c.resolve(r, request.To, request.Zone)
	if err != nil {
		return err
	}
	answer.To = to.Text
	part := &events.Part{Levels: only.Levels, Maps: only.Maps, Areas: only.Areas, Shapes: only.Shapes}
	wanted := &events.Reversion{Part: part, ToSlot: to.slot}
	if to.slot == "" {
		wanted.ToSeq = to.Seq
	}
	return c.call(r, "revert", &events.RevertRequest{
		Reversion: wanted, Force: request.Force,
		Plan: request.Plan, Id: request.ID, Operator: request.Operator, Reason: request.Reason,
	}, answer.Repair.message)
}
