package verbs

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/snapshot"
)

// prepareFork stores the state that a fork begins with, so that the new world needs nothing of the old one's log.
func (c *call) prepareFork(fork *events.WorldForked) error {
	if c.store.Head(c.world) != nil {
		return nil // It is a repeat, or it will be refused.
	}
	if err := c.refuseHalfRepair(fork.World, fork.AtSeq); err != nil {
		return err
	}
	from, err := c.anyWorld(fork.World, fork.AtSeq)
	if err != nil {
		return err
	}
	var data []byte
	err = c.rebuilding(func() error {
		state, err := records.Fork(from, fork.WithShards)
		if err != nil {
			return err
		}
		data, err = snapshot.Pack(state)
		return err
	})
	if err != nil {
		return err
	}
	fork.AtSeq, fork.Staged = from.Seq, design.HashOf(data).String()
	fork.PlayTime, fork.GameTime = new(from.Clocks.Play), from.Clocks.GameTime()
	return c.stageWithNeeds(store.Blob{Kind: store.StateBlob, Data: data})
}
