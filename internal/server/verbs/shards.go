package verbs

import (
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
)

func (c *call) shards(request *events.ShardsRequest) (*events.ShardList, error) {
	if request.Shard != "" {
		if err := events.CheckName("shard", request.Shard); err != nil {
			return nil, err
		}
	}
	if _, err := c.head(); err != nil {
		return nil, err
	}
	w, err := c.sequencer.Current(c.world)
	if err != nil {
		return nil, err
	}
	if err := c.reserve(pageBytes); err != nil {
		return nil, err
	}
	list := &events.ShardList{Seq: w.Seq, Epoch: w.Epoch}
	budget := c.budget
	for _, info := range w.Roster(request.Page, request.Shard) {
		if budget <= 0 {
			list.Next = info.Shard
			break
		}
		name := world.Name(info.Shard)
		shard := w.Shards.At(name)
		info.Session = shard.Session
		info.Dedicated = shard.Dedicated
		info.LeaseBegan = w.Leases.At(name)
		if info.LeaseBegan != 0 {
			info.Lease = shard.Lease
		}
		if heard := c.leases.LastHeard(c.world, info.Shard); !heard.IsZero() {
			info.LastHeard = timestamppb.New(heard)
		}
		list.Shards = append(list.Shards, info)
		budget -= info.SizeVT()
	}
	return list, nil
}
