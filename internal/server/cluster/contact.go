package cluster

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/client"
)

// A broker that is cut from its peers keeps its clients, and answers their pings. So a connection can't tell that it
// leads nowhere, and the node has to.
//
// The node's own connection is proved by the streams' acknowledgements, each of which takes a quorum. There is at least
// one a second, for the report. Any other connection is proved by reaching the node's own.
//
// Time is counted in looks rather than read from a clock, so that a node that was paused doesn't blame its broker.
const (
	contactLook = time.Second
	// cutAfter is how many looks may find no acknowledgement before the node counts as cut off.
	cutAfter = 4
	// moveEvery is how many looks each further broker gets. It allows for an election among those that are left.
	moveEvery = 6
	// strayAfter is how many probes in a row another connection may lose.
	strayAfter = 2
)

var errCutOff = events.Errorf(events.Unavailable,
	"this node reaches no quorum of the NATS servers, and is trying others; send the request again")

// contact is what a node knows of its way to a quorum of the brokers. It is safe for concurrent use.
type contact struct {
	// acks counts the acknowledgements of all streams.
	acks atomic.Uint64
	// cutOff is set by watchBroker, and cleared by the next report that is acknowledged.
	cutOff atomic.Bool
	// strays counts the other connections that don't reach the node's own.
	strays atomic.Int32
}

// InContact reports whether all of the node's connections lead to a quorum of the brokers.
func (n *Node) InContact() bool { return !n.contact.cutOff.Load() && n.contact.strays.Load() == 0 }

// watchBroker moves the node's connection on from a broker that gets nothing acknowledged, until ctx ends.
func (n *Node) watchBroker(ctx context.Context) {
	var seen uint64
	silent := 0
	for clock.Pause(ctx, contactLook) {
		acks := n.contact.acks.Load()
		if acks != seen {
			seen = acks
			silent = 0
			continue
		}
		silent++
		if silent >= cutAfter && (silent-cutAfter)%moveEvery == 0 {
			n.contact.cutOff.Store(true)
			n.leaveBroker(n.conn)
		}
	}
}

// Watch keeps another of the process's connections on the same side of any cut as the node, until that is closed.
func (n *Node) Watch(conn *nats.Conn) {
	n.running.Go(func() { n.watchOther(n.life, conn) })
}

func (n *Node) watchOther(ctx context.Context, conn *nats.Conn) {
	lost := 0
	isStray := false
	for {
		acks := n.contact.acks.Load()
		// This is longer than the time between two reports, so that it has an acknowledgement on an idle node too.
		if !clock.Pause(ctx, reportEvery+reportEvery/2) {
			return
		}
		// Without an acknowledgement, it might be the node's own connection that is on the wrong side.
		ownIsSound := n.contact.acks.Load() != acks
		reached := n.isReachedFrom(ctx, conn)
		switch {
		case reached && isStray:
			isStray = false
			n.contact.strays.Add(-1)
			lost = 0
		case reached || !ownIsSound:
			lost = 0
		default:
			lost++
		}
		if lost < strayAfter {
			continue
		}
		if !isStray {
			isStray = true
			n.contact.strays.Add(1)
		}
		lost = 0
		n.leaveBroker(conn)
	}
}

func (n *Node) isReachedFrom(ctx context.Context, conn *nats.Conn) bool {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	_, err := conn.RequestWithContext(ctx, n.subject("node", n.options.Node), nil)
	return err == nil
}

// leaveBroker has a connection go to the next broker that it knows. One that is down is doing so already.
func (n *Node) leaveBroker(conn *nats.Conn) {
	if !conn.IsConnected() || len(conn.Servers()) < 2 {
		return
	}
	n.log.Warn("the NATS server leads to no quorum; moving to another",
		"nats", client.Address(conn), "connection", conn.Opts.Name)
	_ = conn.ForceReconnect() // It fails only on a connection that is closed.
}
