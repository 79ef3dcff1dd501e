package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/internal/wire/stored"
)

// A program has one version of the rules, and must decide no write that other nodes decided by another. So a version
// begins at one place in a stream: its first message there, the marker.
//
//   - An older node applies all that comes before the marker, and halts at it. It is then drained.
//   - A newer node halts at a write before the marker. Until it has met the marker it publishes nothing, since any
//     message of its version would be one, and would halt the nodes that serve.
//   - A node that is about to halt may still publish writes, which land after the marker. No node has applied those, so
//     none had a receipt. Every node passes over them, and their senders try again.
//
// The cursor holds the version that is in force, so that this outlasts a restart, a copy and the marker's trimming.

const (
	// firstSemantics is in force in a stream until a marker says otherwise.
	firstSemantics = 1

	// fromLaterVersion is how a drained node's trouble is known. Released nodes say it too, so it can't change.
	fromLaterVersion = "is from a later version of Coppice"

	awaitingMarker = "the partition is still under an earlier release's rules; " +
		"see `coppice cluster upgrade`, and run it with --apply"
)

// proposalOf decodes a message that comes while the version inForce holds. One that must not be applied counts as
// empty, which it does for every follower alike.
func (f *follower) proposalOf(m message, inForce byte) (*stored.Proposal, error) {
	version := semanticsOf(m.data)
	if version > semantics {
		return nil, halt{error: fmt.Errorf("message %d %s; upgrade this node", m.seq, fromLaterVersion)}
	}
	proposal, err := decodeProposal(m.data)
	switch {
	case errors.Is(err, errForeignMessage):
		f.log.Warn("passing over a message that no node sent; let only ingest publish to coppice.cluster.>",
			"message", m.seq)
		return new(stored.Proposal), nil
	case version == semantics || len(proposal.Entries) == 0:
		return proposal, nil
	case version < inForce:
		f.log.Info("passing over an earlier release's writes, which came after the upgrade and had no receipt",
			"message", m.seq)
		return new(stored.Proposal), nil
	default:
		return nil, halt{error: fmt.Errorf("message %d has writes that only an earlier release can decide; "+
			"run that release on this folder until `coppice cluster upgrade --apply` has drained it or, "+
			"once an upgraded node serves, delete this partition's folder and start again", m.seq)}
	}
}

// publishMarker begins this program's version in a partition's stream. A second marker is only a barrier.
func (c identity) publishMarker(
	ctx context.Context, js jetstream.JetStream, partition int, options ...jetstream.PublishOpt,
) error {
	marker, err := encodeProposal(new(stored.Proposal))
	if err != nil {
		return err
	}
	_, err = js.Publish(ctx, c.subject("propose", fmt.Sprint(partition)), marker, options...)
	return err
}

// hasMetMarker reports whether the follower may publish. If it may not, it sees to the marker or says who must.
func (f *follower) hasMetMarker(ctx context.Context) bool {
	inForce := f.progress.semanticsInForce()
	switch {
	case inForce == semantics:
		return true
	case inForce == 0: // The cursor has yet to be loaded.
	case f.progress.position() == 0:
		// A stream that has never had a message has nobody to drain. JetStream refuses this for any other.
		_ = f.node.publishMarker(ctx, f.node.js, f.partition, jetstream.WithExpectLastSequence(0))
	default:
		f.waitFor(awaitingMarker)
	}
	return false
}
