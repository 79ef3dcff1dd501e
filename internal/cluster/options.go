// Package cluster has several nodes serve the same worlds, by following JetStream streams that order the writes.
package cluster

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
}
