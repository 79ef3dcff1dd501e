package cluster

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/verbs"
)

// This is what a backup that follows needs of a node.

// ID tells the cluster from every other. Only its nodes and admins may know it.
func (n *Node) ID() string { return n.id }

// Followed lists the partitions that this node keeps.
func (n *Node) Followed() []int { return slices.Clone(n.follow) }

// KeeperOf returns that of a followed partition, or nil if it isn't open yet or has halted.
func (n *Node) KeeperOf(partition int) (keeper *verbs.Keeper, isServing bool) {
	f := n.followers[partition]
	state := f.progress.report(partition).Follower.State
	if !f.opened.Load() || state == events.FollowerState_halted {
		return nil, false
	}
	return f.service, state == events.FollowerState_serving
}

// Settled returns the message up to which a store with this cursor has every write, or 0 if it can't be read.
func Settled(encoded []byte) uint64 {
	c, err := decodeCursor(encoded)
	if err != nil {
		return 0
	}
	return c.settled()
}
