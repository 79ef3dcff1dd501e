package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/storage/store"
)

// Options say how a node takes part.
type Options struct {
	// On is false for a service that runs alone.
	On bool
	// Node is this node's name, which no other has.
	Node string
	// Partitions is how many streams the worlds are spread over; 0 is as many as the cluster has, or the default for a new one.
	Partitions int
	// Follow lists the partitions that this node keeps; none is all.
	Follow []int
	// Replicas is 3 unless a test, which may have one server, says otherwise.
	Replicas int
	// Domain is that of JetStream, if it is not the servers' own.
	Domain string
	// StreamMaxBytes sizes each partition's stream; 0 leaves a new one unbounded, and any other as it is.
	StreamMaxBytes int64
}

// leastStreamBytes hold a design or a repair that is staged in pages, with room for play.
const leastStreamBytes = 64 << 20

func (o Options) replicas() int { return cmp.Or(o.Replicas, 3) }

// Check finds what is wrong with the options by themselves.
func (o Options) Check() error {
	switch {
	case !o.On && (o.Node != "" || o.Partitions != 0 || len(o.Follow) > 0):
		return errors.New("--node, --partitions and --follow go with --cluster")
	case !o.On && o.StreamMaxBytes != 0:
		return errors.New("--stream-max-bytes goes with --cluster; the feed has --feed-max-bytes")
	case o.StreamMaxBytes != 0 && o.StreamMaxBytes < leastStreamBytes:
		return errors.New("--stream-max-bytes is too small; give 64MiB or more")
	case o.On && events.CheckWorld(o.Node) != nil:
		return errors.New("--cluster needs --node, with a name of its own of up to 64 of a-z, 0-9, _ and -")
	case o.Partitions < 0 || o.Partitions > store.MostPartitions:
		return fmt.Errorf("--partitions is %d; give 1 to %d", o.Partitions, store.MostPartitions)
	}
	return nil
}

func (o Options) followed(partitions int) ([]int, error) {
	follow := slices.Compact(slices.Sorted(slices.Values(o.Follow)))
	if len(follow) > 0 && (follow[0] < 0 || follow[len(follow)-1] >= partitions) {
		return nil, fmt.Errorf("--follow: the cluster's partitions are 0 to %d", partitions-1)
	}
	for p := 0; len(o.Follow) == 0 && p < partitions; p++ {
		follow = append(follow, p)
	}
	return follow, nil
}
