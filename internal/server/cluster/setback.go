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
// acknowledged. Only its peers can tell it. So after a start, and whenever the reports' own stream is seen to go back,
// a follower publishes nothing until it has accounted for each peer:
//
//   - No peer may be further on than the stream.
//   - A peer's report must be its latest, and not just the last that a copy holds. That is so if it has arrived since,
//     or if the brokers have run on since it was made, or if this follower has served on after it: see outlived.go.
//   - One peer that serves now has done all this, and speaks for the rest.
//
// A peer that can't be accounted for keeps the follower waiting, until it is started or retired.

// madeAnew is in the trouble of every follower that has found its stream to be another than it followed.
const madeAnew = "made anew"

// inquiry is what a follower has to go by, in one look at its stream and its peers.
type inquiry struct {
	stream *jetstream.StreamInfo
	// broker is the id of the server's process that this node is connected to.
	broker string
	// firstSeen has the time of each peer's report at the first look, and outlived those of outlived.go.
	firstSeen, outlived map[string]time.Time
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

// objection returns why a follower with these peers must not serve yet, or "".
func (q inquiry) objection(peers map[string]*stored.Standing) string {
	var further, unheard []string
	vouched := false
	for _, peer := range slices.Sorted(maps.Keys(peers)) {
		report := peers[peer]
		follower := report.Follower
		if follower.Applied > q.stream.State.LastSeq {
			return wentBackObjection(peer)
		}
		// A node's first report comes before it has opened its files.
		isBlank := follower.Applied == 0 && len(report.Digest) == 0 && follower.Trouble == ""
		switch {
		case strings.Contains(follower.Trouble, madeAnew):
			further = append(further, peer)
		case q.isRecent(peer, report) && !isBlank:
			vouched = vouched || follower.State == events.FollowerState_serving
		case !q.outlived[peer].Equal(follower.Time.AsTime()):
			unheard = append(unheard, peer)
		}
	}
	switch {
	case vouched:
		return ""
	case len(further) > 0:
		return wentBackObjection(further[0])
	case len(unheard) > 0:
		return fmt.Sprintf("waiting to hear from node %s, which may have applied more than the brokers now hold; "+
			"start it or, if its data is lost, retire it", strings.Join(unheard, " and "))
	default:
		return ""
	}
}

func wentBackObjection(peer string) string {
	return fmt.Sprintf("node %s has applied messages that the stream has lost, and this node is behind it; "+
		"see docs/cluster.md", peer)
}

// accountForPeers returns true once the follower may publish, or false if ctx ends.
func (f *follower) accountForPeers(ctx context.Context) bool {
	q := inquiry{outlived: f.readOutlived()}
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
		objection := q.objection(peers)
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
		f := n.followers[p]
		f.accounted.Store(false)
		f.progress.setState(events.FollowerState_catching_up, "")
		f.proposer.failThrough(math.MaxUint64, "the brokers have lost messages")
	}
}
