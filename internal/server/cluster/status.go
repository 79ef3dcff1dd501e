package cluster

import (
	"context"
	"maps"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/events"
)

func (n *Node) status(ctx context.Context, request *events.ClusterRequest) (*events.Cluster, error) {
	all, err := n.readReports(ctx, n.js)
	if err == nil && request.Retire != "" {
		if err := n.retire(ctx, request, all); err != nil {
			return nil, err
		}
		all, err = n.readReports(ctx, n.js)
	}
	if err != nil {
		return nil, events.Errorf(events.Unavailable,
			"the nodes' reports can't be read (%v); check that JetStream has a quorum", err)
	}
	status := &events.Cluster{Id: n.id}
	for p, reports := range all {
		partition := &events.Partition{Partition: new(uint32(p))}
		stream, err := n.js.Stream(ctx, streamName(p))
		if err != nil {
			partition.Trouble = err.Error()
		} else {
			partition.First = stream.CachedInfo().State.FirstSeq
			partition.Last = stream.CachedInfo().State.LastSeq
		}
		for _, node := range slices.Sorted(maps.Keys(reports)) {
			follower := reports[node].Follower
			follower.Lag = partition.Last - min(follower.Applied, partition.Last)
			partition.Followers = append(partition.Followers, follower)
		}
		status.Partitions = append(status.Partitions, partition)
	}
	return status, nil
}

// retire forgets a node's report. If the node comes back, it may meet a hole, and halt.
func (n *Node) retire(ctx context.Context, request *events.ClusterRequest, all followers) error {
	known := false
	for _, reports := range all {
		report := reports[request.Retire]
		if report == nil {
			continue
		}
		known = true
		if report.Follower.State != events.FollowerState_silent {
			return events.Errorf(events.Invalid,
				"retire: node %s has reported within %v; stop it first", request.Retire, silentAfter)
		}
	}
	if !known {
		return events.Errorf(events.NotFound, "retire: there is no node %.80q; `coppice cluster` lists them", request.Retire)
	}
	if !request.Apply {
		return nil
	}
	if err := n.control.Purge(ctx, jetstream.WithPurgeSubject(n.subject("report", request.Retire))); err != nil {
		return events.Errorf(events.Unavailable, "the node can't be retired (%v); try again", err)
	}
	return nil
}
