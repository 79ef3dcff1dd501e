package main

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/wire/codec"
)

// A repair is previewed, and then applied if that would change anything.

func (p *play) rollback(step *step) (string, error) {
	request := &events.RollbackRequest{Id: client.NewID(), Operator: "desk", Reason: "a scenario"}
	wanted := new(events.RollbackRequest)
	if err := step.parse(wanted); err != nil {
		return "", err
	}
	proto.Merge(request, wanted)
	return "", p.repair("rollback", request, &request.Plan)
}

func (p *play) revert(step *step) (string, error) {
	request := &events.RevertRequest{Id: client.NewID(), Operator: "desk", Reason: "a scenario"}
	request.Reversion = new(events.Reversion)
	if err := step.parse(request.Reversion); err != nil {
		return "", err
	}
	return "", p.repair("revert", request, &request.Plan)
}

// repair takes a request, and its field for the plan.
func (p *play) repair(verb string, request codec.Message, plan *string) error {
	preview := new(events.Rollback)
	err := p.service.admin.Call(p.step, worldName, verb, request, preview)
	if err != nil || preview.ChangeCount == 0 {
		return err
	}
	*plan = preview.Plan
	return p.service.admin.Call(p.step, worldName, verb, request, new(events.Rollback))
}

// repairSomething is sparing, so that there is something to repair.
func (im *improviser) repairSomething(s *shard, level string) (string, error) {
	if im.IntN(3) > 0 {
		return "", nil
	}
	if im.IntN(2) == 0 {
		return fmt.Sprintf("world rollback {filter: {only: {shards: [%s]}}, force: %t}", s.name, im.IntN(2) == 0), nil
	}
	history, err := im.play.service.admin.Read(im.play.step, worldName, &events.ReadRequest{Limit: 1})
	if err != nil {
		return "", err
	}
	moment, err := im.endOfBatch(1 + uint64(im.Float64()*float64(history.Seq)))
	return fmt.Sprintf("world revert {part: {levels: [%s]}, to_seq: %d}", level, moment), err
}

// endOfBatch returns the last seq of an event's batch, since nothing goes back to the middle of a repair.
func (im *improviser) endOfBatch(seq uint64) (uint64, error) {
	history, err := im.play.service.admin.Read(im.play.step, worldName, &events.ReadRequest{After: seq - 1})
	for _, event := range history.GetEvents() {
		if event.BatchId == history.Events[0].BatchId {
			seq = event.Seq
		}
	}
	return seq, err
}
