package cluster

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/wire/stored"
)

// If the brokers' stores are put back to an older copy, a follower that had applied more than the copy holds finds out
// by itself, and halts. One that was behind the copy sees a sound stream, and would give out seqs that the other has
// acknowledged. Only its peers can tell it. So after a start, a follower doesn't serve until it has accounted for each:
//
//   - No peer may be further on than the stream, or have halted because it was.
//   - A peer's report must be its latest, and not just the last that a copy holds. That is so if it has arrived since,
//     or if the brokers have run on since it was made. It is not enough that this follower served after that report,
//     since the peer may have come back while this one was down.
//   - One peer that serves now has done all this, and speaks for those that are silent.
//
// A peer that can't be accounted for keeps the follower waiting, until it is started or retired. A follower that serves
// goes back to this check when the reports' own stream goes back, or when a peer turns out to be further on.

// madeAnew is in the trouble of every follower that has found its stream to be another than it followed.
const madeAnew = "made anew"

// inquiry is what a follower has to go by, in one look at its stream and its peers.
type inquiry struct {
	stream *jetstream.StreamInfo
	// broker is the id of the server's process that this node is connected to.
	broker string
	// firstSeen has the time of each peer's report at the first look.
	firstSeen map[string]time.Time
}

// isRecent reports whether the brokers can't have been put back since a report was made.
func (q inquiry) isRecent(peer string, report *stored.Standing) bool {
	made := report.Follower.Time.AsTime()
	if made.After(q.firstSeen[peer]) || report.Broker != "" && report.Broker == q.broker {
		return true
	}
	group := q.stream.Cluster
	return group != nil && group.LeaderSince != nil && made.After(*group.LeaderSince)
}

// hasFoundLoss reports whether a follower has halted since the stream lacks what it had applied.
func hasFoundLoss(report *stored.Standing) bool {
	return strings.Contains(report.Follower.Trouble, madeAnew)
}

// objection returns why a follower with these peers must not serve yet, or "". It takes the follower's own extent.
func (q inquiry) objection(peers map[string]*stored.Standing, extent string) string {
	var unheard []string
	vouched := false
	for _, peer := range slices.Sorted(maps.Keys(peers)) {
		report := peers[peer]
		follower := report.Follower
		// A node's first report comes before it has opened its files.
		isBlank := follower.Applied == 0 && len(report.Digest) == 0 && follower.Trouble == ""
		switch {
		case hasFoundLoss(report) || follower.Applied > q.stream.State.LastSeq:
			return fmt.Sprintf("node %s has applied messages that the stream has lost; %s; "+
				"delete no folder, and see docs/cluster.md", peer, extent)
		case isBlank || !q.isRecent(peer, report):
			unheard = append(unheard, peer)
		case follower.State == events.FollowerState_serving:
			vouched = true
		}
	}
	if vouched || len(unheard) == 0 {
		return ""
	}
	return fmt.Sprintf("waiting to hear from node %s, which may have applied more than the brokers now hold; "+
		"start it or, if its data is lost, retire it", strings.Join(unheard, " and "))
}

// accountForPeers returns true once the follower may publish, or false if ctx ends.
func (f *follower) accountForPeers(ctx context.Context) bool {
	var q inquiry
	for wait := time.Duration(0); clock.Pause(ctx, wait); wait = retryAfter {
		peers, err := f.inquire(ctx, &q)
		if err != nil {
			continue // The follower's own reading meets the same outage, and reports it.
		}
		if f.progress.position() > q.stream.State.LastSeq {
			// This is the follower that is further on. The number that its barrier gets proves that, and halts it.
			_ = f.proposer.barrier(everyWrite)
			continue
		}
		objection := q.objection(peers, f.progress.extent())
		if objection == "" {
			return true
		}
		f.waitFor(objection)
	}
	return false
}

// inquire reads the peers' reports and only then the stream, which has therefore had all that they have applied.
func (f *follower) inquire(ctx context.Context, q *inquiry) (peers map[string]*stored.Standing, err error) {
	all, err := f.node.readReports(ctx, f.node.js)
	if err != nil {
		return nil, err
	}
	stream, err := f.node.js.Stream(ctx, streamName(f.partition))
	if err != nil {
		return nil, err
	}
	q.stream = stream.CachedInfo()
	q.broker = f.node.conn.ConnectedServerId()
	peers = all[f.partition]
	delete(peers, f.node.options.Node)
	if q.firstSeen == nil {
		q.firstSeen = map[string]time.Time{}
		for peer, report := range peers {
			q.firstSeen[peer] = report.Follower.Time.AsTime()
		}
	}
	return peers, nil
}

// noteReport takes the number that the node's report was given. If that is no higher than the one before, the brokers
// were put back under the running node, and its followers must account for their peers again.
func (n *Node) noteReport(seq uint64) {
	wentBack := seq <= n.lastReport
	n.lastReport = seq
	if !wentBack {
		return
	}
	n.log.Warn("the brokers have lost reports that they had acknowledged; checking the partitions with the other nodes")
	for _, p := range n.follow {
		n.followers[p].accountAgain()
	}
}

// hearsOfLoss reports whether a peer seems to have applied messages that the stream lacks. A replica that lags can make
// it seem so for a moment, which is why this is no reason to halt.
func (f *follower) hearsOfLoss(ctx context.Context, peers map[string]*stored.Standing) bool {
	var furthest uint64
	for _, report := range peers {
		if hasFoundLoss(report) {
			return true
		}
		furthest = max(furthest, report.Follower.Applied)
	}
	if furthest <= f.progress.position() {
		return false
	}
	stream, err := f.node.js.Stream(ctx, streamName(f.partition))
	if err != nil {
		return false // The next round asks again.
	}
	return furthest > stream.CachedInfo().State.LastSeq
}

// accountAgain stops the follower from serving until it has accounted for its peers once more.
func (f *follower) accountAgain() {
	wasAccounted := f.accounted.Swap(false)
	if !wasAccounted && !f.progress.isServing() {
		return // It is doing so already.
	}
	f.progress.setState(events.FollowerState_catching_up, "")
	f.proposer.failThrough(math.MaxUint64, "the brokers may have lost messages")
}
