package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/wire/stored"
)

const (
	reportEvery = time.Second
	// silentAfter is when a node counts as dead, for showing it and retiring it.
	silentAfter = 5 * time.Second
)

// followers holds, for each partition, the last report of each node that follows it.
type followers []map[string]*stored.Standing

func (n *Node) report() *stored.Report {
	report := &stored.Report{Node: n.options.Node}
	for _, p := range n.follow {
		standing := n.followers[p].progress.report(p)
		standing.Broker = n.conn.ConnectedServerId()
		report.Standings = append(report.Standings, standing)
	}
	return report
}

// publishReport's calls must not overlap.
func (n *Node) publishReport(ctx context.Context, report *stored.Report) error {
	data, err := report.MarshalVT()
	if err != nil {
		return err
	}
	ack, err := n.js.Publish(ctx, n.subject("report", report.Node), data)
	if err != nil {
		return err
	}
	n.noteReport(ack.Sequence)
	n.contact.acks.Add(1)
	wasCutOff := n.contact.cutOff.Swap(false)
	if wasCutOff {
		n.log.Info("reaching a quorum of the NATS servers again")
	}
	return nil
}

// keepReporting runs until ctx ends. It does nothing else, since a node whose reports are late counts as cut off.
func (n *Node) keepReporting(ctx context.Context) {
	wait := reportEvery
	for clock.Pause(ctx, wait) {
		wait = reportEvery
		if err := n.publishReport(ctx, n.report()); err != nil {
			wait = retryAfter
		}
	}
}

// signOff tells the other nodes that this one has stopped, which they would otherwise take some seconds to conclude.
func (n *Node) signOff() {
	ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
	defer cancel()
	report := n.report()
	for _, standing := range report.Standings {
		standing.Follower.State = events.FollowerState_silent
	}
	_ = n.publishReport(ctx, report) // Its silence says the same.
}

// readReports asks the control stream's leader, which misses no node that has announced itself.
func (c identity) readReports(ctx context.Context, js jetstream.JetStream) (followers, error) {
	control, err := js.Stream(ctx, controlStream) // A handle of its own, since Info changes it.
	if err != nil {
		return nil, err
	}
	info, err := control.Info(ctx, jetstream.WithSubjectFilter(c.subject("report", "*")))
	if err != nil {
		return nil, err
	}
	all := make(followers, c.partitions)
	for p := range all {
		all[p] = map[string]*stored.Standing{}
	}
	for subject := range info.State.Subjects {
		var report stored.Report
		last, err := control.GetLastMsgForSubject(ctx, subject)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			continue // It has just been retired.
		}
		if err == nil {
			err = report.UnmarshalVT(last.Data)
		}
		if err != nil {
			return nil, fmt.Errorf("the report on %s can't be read: %w", subject, err)
		}
		for _, s := range report.Standings {
			if s.Follower == nil || int(s.Partition) >= c.partitions {
				continue // No node sent it.
			}
			s.Follower.Node = report.Node
			s.Follower.Time = timestamppb.New(last.Time)
			if info.TimeStamp.Sub(last.Time) > silentAfter {
				s.Follower.State = events.FollowerState_silent
			}
			all[s.Partition][report.Node] = s
		}
	}
	return all, nil
}

// keepInTouch reads the reports, compares logs and trims the streams, until ctx ends.
func (n *Node) keepInTouch(ctx context.Context) {
	// By partition, floors has the floor of the round before, and trimmed the floor that the stream was last cut to.
	floors := make([]uint64, n.partitions)
	trimmed := make([]uint64, n.partitions)
	for clock.Pause(ctx, reportEvery) {
		all, err := n.readReports(ctx, n.js)
		if err != nil {
			clear(floors)
			continue // Writers see the same outage, and are told.
		}
		n.seen.Store(&all)
		for _, p := range n.follow {
			// Going by two rounds leaves a node that has just announced itself the time to be seen.
			floor := floorOf(all[p])
			safe := min(floor, floors[p])
			floors[p] = floor
			if safe > trimmed[p] && n.followers[p].progress.isServing() {
				err := n.trim(ctx, p, safe)
				if err == nil {
					trimmed[p] = safe
				}
			}
			n.followers[p].checkAgainstPeers(ctx, all[p])
		}
	}
}

// checkAgainstPeers takes the partition's reports, and stops the follower if they show that it must not serve.
func (f *follower) checkAgainstPeers(ctx context.Context, reports map[string]*stored.Standing) {
	peers := maps.Clone(reports)
	delete(peers, f.node.options.Node)
	if f.hearsOfLoss(ctx, peers) {
		// The logs may differ too, but a halt for that would blame a folder that is sound.
		f.accountAgain()
		return
	}
	outvotedBy := f.progress.compare(peers)
	if len(outvotedBy) > 0 {
		f.stop(lastingHalt("this node's log differs from that of %s; %s",
			strings.Join(outvotedBy, " and "), f.progress.extent()))
	}
}

// floorOf returns the last message that every follower has on disk.
// While there is only one follower it returns 0, since the stream is then the only other copy.
func floorOf(reports map[string]*stored.Standing) uint64 {
	if len(reports) < 2 {
		return 0
	}
	floor := uint64(math.MaxUint64)
	for _, report := range reports {
		floor = min(floor, report.Durable)
	}
	return floor
}

// trim keeps the message at floor, by which a follower knows its stream again.
func (n *Node) trim(ctx context.Context, partition int, floor uint64) error {
	stream, err := n.js.Stream(ctx, streamName(partition))
	if err != nil || stream.CachedInfo().State.FirstSeq >= floor || stream.CachedInfo().State.LastSeq < floor {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSequence(floor))
}

// Health counts this node's partitions that it doesn't serve, and says by how many messages the furthest is behind
// another follower.
func (n *Node) Health() (notServed int, lag uint64) {
	for _, p := range n.follow {
		if !n.followers[p].progress.isServing() {
			notServed++
		}
		if all := n.seen.Load(); all != nil {
			applied := n.followers[p].progress.position()
			for _, peer := range (*all)[p] {
				lag = max(lag, peer.Follower.Applied-min(peer.Follower.Applied, applied))
			}
		}
	}
	return notServed, lag
}
