package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/streams"
)

const (
	// joinPatience lets a node start together with its NATS servers.
	joinPatience = time.Minute
	// askTimeout is how long JetStream, or another node, may take over a small request.
	askTimeout = 2 * time.Second
	retryAfter = 250 * time.Millisecond
)

// refusal is a reason not to start that waiting won't cure.
type refusal struct{ error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// join finds the cluster or founds it, and checks that this node and its folder belong there.
func (n *Node) join(ctx context.Context) error {
	if store.HasFile(n.data) {
		return fmt.Errorf("%s is the data of a service that runs alone; "+
			"back it up, and restore that with --partitions to a new folder", n.data)
	}
	marker, err := store.ReadMarker(n.data)
	if err != nil {
		return err
	}
	deadline := time.Now().Add(joinPatience)
	for isFirst := true; ; isFirst = false {
		err := n.tryToJoin(ctx, marker)
		_, isFinal := errors.AsType[refusal](err)
		remedy := streams.Remedy(err, "--stream-max-bytes")
		silence := streams.Silence(n.options.Domain)
		switch {
		case err == nil || isFinal:
			return err
		case remedy != "":
			return fmt.Errorf("JetStream refuses the cluster's streams: %w; %s", err, remedy)
		case time.Now().After(deadline):
			return fmt.Errorf("JetStream doesn't answer: %w; a cluster needs three NATS servers, so %s", err, silence)
		case isFirst:
			n.log.Info("waiting for JetStream", "cause", err, "if_it_lasts", silence)
		}
		if !clock.Pause(ctx, retryAfter) {
			return context.Cause(ctx)
		}
	}
}

// tryToJoin takes the folder's marker, which is nil for an empty one.
func (n *Node) tryToJoin(ctx context.Context, marker *store.Marker) error {
	if err := n.checkAlone(); err != nil {
		return err
	}
	control, err := n.js.Stream(ctx, controlStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		control, err = n.found(ctx, marker)
	}
	if err != nil {
		return err
	}
	n.control = control
	config := control.CachedInfo().Config
	n.id = config.Metadata[idKey]
	n.seeded = config.Metadata[seededKey] != ""
	n.partitions, _ = strconv.Atoi(config.Metadata[partitionsKey]) // checkBelongs refuses 0.
	if err := n.checkBelongs(config, marker); err != nil {
		return err
	}
	if _, err := n.conn.Request(n.subject("node", n.options.Node), nil, askTimeout); err == nil {
		return refuse("a node named %s is running already; give each its own --node", n.options.Node)
	}
	n.follow, err = n.options.followed(n.partitions)
	if err != nil {
		return refusal{err}
	}
	if err := n.findStreams(ctx); err != nil {
		return err
	}
	joined := &store.Marker{Cluster: n.id, Partitions: n.partitions}
	if err := joined.Write(n.data); err != nil {
		return refusal{err}
	}
	return nil
}

// checkBelongs refuses a control stream that is unsafe, or that doesn't fit the node's options or its folder.
func (n *Node) checkBelongs(control jetstream.StreamConfig, marker *store.Marker) error {
	isDurable := control.Replicas >= n.options.replicas() && control.MaxAge == 0 && control.Storage == jetstream.FileStorage
	switch {
	case n.id == "" || n.partitions < 1 || !isDurable:
		return refuse("the stream %s is unsafe: "+
			"it must have Coppice's metadata, num_replicas of 3, max_age 0 and file storage", controlStream)
	case n.options.Partitions != 0 && n.options.Partitions != n.partitions:
		return refuse("the cluster has %d partitions, and that can't change; "+
			"give --partitions %[1]d, or leave it out", n.partitions)
	case marker == nil:
	case marker.Cluster == "" && control.Metadata[seededKey] != n.options.Node:
		return refuse("%s was restored to begin a new cluster, and this NATS has one; "+
			"give this node an empty folder to join that, or stop it and delete its streams, %s and COPPICE_PARTITION_*",
			n.data, controlStream)
	case marker.Cluster != "" && (marker.Cluster != n.id || marker.Partitions != n.partitions):
		return refuse("%s is the data of another cluster; "+
			"name that cluster's NATS, or give this node an empty folder", n.data)
	}
	return nil
}

// checkAlone refuses to share a NATS with a service that is no cluster, since each would take some of the batches.
func (n *Node) checkAlone() error {
	answer, err := n.conn.Request(bus.Subject(bus.NoWorld, "cluster"), nil, askTimeout)
	if err == nil && answer.Header.Get("Nats-Service-Error-Code") == "404" {
		return refuse("an ingest without --cluster answers on this NATS; stop it, or use another server or account")
	}
	if errors.Is(err, nats.ErrConnectionClosed) {
		return refusal{err}
	}
	return nil
}

// found makes the control stream. Of several nodes that try at once, one succeeds, and the others then join.
func (n *Node) found(ctx context.Context, marker *store.Marker) (jetstream.Stream, error) {
	founded := identity{id: rand.Text(), partitions: cmp.Or(n.options.Partitions, store.DefaultPartitions)}
	metadata := map[string]string{idKey: founded.id, partitionsKey: fmt.Sprint(founded.partitions)}
	switch {
	case marker == nil:
	case marker.Cluster != "":
		return nil, refuse("%s is the data of a cluster that this NATS doesn't know; "+
			"name that cluster's NATS or, if its streams are lost, see docs/cluster.md", n.data)
	case n.options.Partitions != 0 && n.options.Partitions != marker.Partitions:
		return nil, refuse("%s was restored with %d partitions; "+
			"give --partitions %[2]d, or leave it out", n.data, marker.Partitions)
	case len(n.options.Follow) > 0:
		return nil, refuse("the node that brings a cluster's data must follow all of it, " +
			"until others have their copies; leave out --follow")
	default:
		metadata[partitionsKey] = fmt.Sprint(marker.Partitions)
		metadata[seededKey] = n.options.Node
	}
	return n.js.CreateStream(ctx, jetstream.StreamConfig{
		Name:              controlStream,
		Description:       "The latest report of each of Coppice's nodes",
		Subjects:          []string{founded.subject("report", "*")},
		Storage:           jetstream.FileStorage,
		Replicas:          n.options.replicas(),
		MaxMsgsPerSubject: 1,
		MaxBytes:          min(n.options.StreamMaxBytes, controlStreamBytes),
		Metadata:          metadata,
	})
}

// findStreams makes a stream only before any node has reported. Later, a new one would hide that the old is lost.
func (n *Node) findStreams(ctx context.Context) error {
	young := n.control.CachedInfo().State.LastSeq == 0
	for p := range n.partitions {
		want := n.streamConfig(p, n.options.replicas(), rand.Text())
		want.MaxBytes = n.options.StreamMaxBytes
		stream, err := n.js.Stream(ctx, want.Name)
		if errors.Is(err, jetstream.ErrStreamNotFound) && young {
			stream, err = n.js.CreateStream(ctx, want)
		} else if errors.Is(err, jetstream.ErrStreamNotFound) {
			continue // Its followers say so, and the other partitions are served.
		}
		if err != nil {
			return err
		}
		if err := checkStream(stream.CachedInfo().Config, want); err != nil {
			return refusal{err}
		}
		if err := n.resize(ctx, stream.CachedInfo().Config); err != nil {
			return err
		}
	}
	return nil
}

// resize gives a partition's stream the size that the options name. A stream is never made smaller, since the server
// would drop its oldest messages to fit.
func (n *Node) resize(ctx context.Context, config jetstream.StreamConfig) error {
	size := n.options.StreamMaxBytes
	if size == 0 || size == config.MaxBytes {
		return nil
	}
	if config.MaxBytes <= 0 || size < config.MaxBytes {
		n.log.Warn("--stream-max-bytes leaves a larger stream as it is, since a smaller one could lose messages",
			"stream", config.Name, "max_bytes", config.MaxBytes)
		return nil
	}
	config.MaxBytes = size
	_, err := n.js.UpdateStream(ctx, config)
	return err
}
