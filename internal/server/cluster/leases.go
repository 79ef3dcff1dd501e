package cluster

import (
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/wire/stored"
)

// A shard's requests go to any node, and any node may evict it. So each follower hears of all of them through the
// stream: a batch is there anyway, and any other request adds a renewal to a barrier. Neither changes a log by being
// heard. Followers needn't agree on when a lease runs out, since the eviction is a write like any other.

// noWrite is the scope of a barrier that waits for its own message alone.
func noWrite(*sequencer.Write) bool { return false }

func (l serviceLink) Renew(renewal *stored.Renewal) error {
	_, err := l.proposer.await(&ticket{scope: noWrite, renewal: renewal})
	return err
}

func (l serviceLink) InStep() bool {
	return l.node.InContact() && l.follower.progress.isServing() && l.proposer.barrier(noWrite) == nil
}
