package cluster

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/internal/wire/streams"
)

// Operator acts on a cluster's streams directly. It is for what can't be asked of the nodes, since they are of an
// earlier release or don't stay up.
type Operator struct {
	identity
	js jetstream.JetStream
}

// NewOperator finds the cluster on a connection, which must have the permissions of the nodes' own.
func NewOperator(ctx context.Context, conn *nats.Conn, domain string) (*Operator, error) {
	js, err := streams.Open(conn, domain)
	if err != nil {
		return nil, err
	}
	control, err := js.Stream(ctx, controlStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, nats.ErrNoResponders) {
		return nil, errors.New("this NATS has no cluster; name the cluster's servers with --nats, and any --js-domain")
	}
	if err != nil {
		return nil, streamFailure(err)
	}
	metadata := control.CachedInfo().Config.Metadata
	partitions, err := strconv.Atoi(metadata[partitionsKey])
	if err != nil || partitions < 1 {
		return nil, fmt.Errorf("the stream %s lacks Coppice's metadata; name the cluster's servers", controlStream)
	}
	return &Operator{identity: identity{id: metadata[idKey], partitions: partitions}, js: js}, nil
}

func streamFailure(err error) error {
	return fmt.Errorf("the cluster's streams don't answer: %w; "+
		"check that JetStream has a quorum, and log in to NATS as the nodes do", err)
}
