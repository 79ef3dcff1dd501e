package verbs

import (
	"cmp"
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
	began := time.Now()
	for _, head := range heads {
		if head.World < request.Page || head.Deleted {
			continue
		}
		if budget <= 0 {
			list.Next = head.World
			break
		}
		info := c.describe(head)
		if request.WithDetails {
			c.addDetails(info, head)
			if time.Since(began) > detailsTime {
				budget = 0
			}
		}
		list.Worlds, budget = append(list.Worlds, info), budget-info.SizeVT()
	}
	return list, nil
}

const (
	// detailsTime ends a page early. A world must be loaded to tell its shards, and a client gives up on a slow answer.
	detailsTime = 500 * time.Millisecond
	// namedShards is how many of a world's shards a list of worlds names.
	namedShards = 8
)

// addDetails leaves out what it can't find, so that one damaged world doesn't hide the others.
func (s *Service) addDetails(info *events.WorldInfo, head *stored.Head) {
	bytes, sizeErr := s.store.SizeOf(head)
	if sizeErr == nil {
		info.Bytes = &bytes
	}
	w, loadErr := s.sequencer.Current(head.World)
	if loadErr == nil {
		roster := w.Roster("", "")
		info.ShardCount = new(uint32(len(roster)))
		for _, shard := range roster[:min(len(roster), namedShards)] {
			info.Shards = append(info.Shards, shard.Shard)
		}
	}
	if err := cmp.Or(sizeErr, loadErr); err != nil {
		s.log.Warn("cannot tell a world's size or shards", "world", head.World, "cause", err)
	}
}

func (s *Service) describe(head *stored.Head) *events.WorldInfo {
	return &events.WorldInfo{
		World: head.World, Seq: head.Seq, Epoch: head.Epoch, Time: timestamppb.New(time.UnixMicro(head.Time)),
		Design: design.HashFrom(head.Manifest).String(), Owed: head.Owed, Decided: head.Decided,
		Traceparent: s.telemetry.CauseOf(head.World, head.Decided),
	}
}
