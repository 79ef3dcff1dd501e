package verbs

import (
	"time"

	"github.com/coppice/coppice/internal/base/clock"
)

// brokerPatience is how long the NATS server gets to show that it is there.
const brokerPatience = time.Second

// prover moves the leases' clock on, for as long as shards can reach the service (H4). It is for one goroutine.
type prover struct {
	keeper *Keeper
	// reconnects is the connection's count at the last look. It reveals an outage between two looks.
	reconnects uint64
}

func (p *prover) prove() {
	_, now := clock.Machine()
	k := p.keeper
	isIdle := len(k.store.Leased()) == 0 // Such a service sends nothing.
	if isIdle || p.reachesBroker() && p.reachesCluster() {
		k.leases.Advance(now)
	} else {
		k.leases.Interrupt()
	}
}

func (p *prover) reachesBroker() bool {
	conn := p.keeper.config.Conn
	if conn == nil {
		return true
	}
	if !conn.IsConnected() || conn.FlushTimeout(brokerPatience) != nil {
		return false
	}
	before := p.reconnects
	p.reconnects = conn.Stats().Reconnects
	return p.reconnects == before
}

// reachesCluster passes a barrier, after which this node has also heard all that the others had.
func (p *prover) reachesCluster() bool {
	return p.keeper.cluster == nil || p.keeper.cluster.InStep()
}
