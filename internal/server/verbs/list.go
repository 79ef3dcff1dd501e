package verbs

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

func (c *call) slots(request *events.SlotsRequest) (*events.SlotList, error) {
	if _, err := c.head(); err != nil {
		return nil, err
	}
	w, err := c.sequencer.Current(c.world)
	if err != nil {
		return nil, err
	}
	list, budget := new(events.SlotList), c.budget
	if request.Page == "" {
		list.Blocks, list.Waiting = w.Blocks, w.Waiting()
	}
	for _, slot := range w.Slots.From(world.Name(request.Page)) {
		if budget <= 0 {
			list.Next = slot.Slot
			break
		}
		list.Slots, budget = append(list.Slots, slot), budget-slot.SizeVT()
	}
	return list, nil
}

func (c *call) worlds(request *events.WorldsRequest) (*events.WorldList, error) {
	ctx, cancel, err := c.waiting(request.Wait)
	if err != nil {
		return nil, err
	}
	defer cancel()
	var heads []*stored.Head
	if request.Owed {
		c.RingAlarms()
		heads = c.store.Owed(ctx)
	} else {
		heads = c.store.Heads()
	}
	list, budget := new(events.WorldList), c.budget
	for _, head := range heads {
		if head.World < request.Page || head.Deleted {
			continue
		}
		if budget <= 0 {
			list.Next = head.World
			break
		}
		info := c.describe(head)
		list.Worlds, budget = append(list.Worlds, info), budget-info.SizeVT()
	}
	return list, nil
}

func (s *Service) describe(head *stored.Head) *events.WorldInfo {
	return &events.WorldInfo{
		World: head.World, Seq: head.Seq, Epoch: head.Epoch, Time: timestamppb.New(time.UnixMicro(head.Time)),
		Design: design.HashFrom(head.Manifest).String(), Owed: head.Owed, Decided: head.Decided,
		Traceparent: s.telemetry.CauseOf(head.World, head.Decided),
	}
}
