package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/snapshot"
)

// Nodes use these among themselves. They pass the service by, so Answer takes no such verb from a client.
const (
	borrowVerb = ".borrow"
	owedVerb   = ".owed"
)

// stretchBytes of a blob fit a message.
const stretchBytes = 720 << 10

// call has a follower of a partition answer, without passing this node's gate.
func (n *Node) call(ctx context.Context, p int, world, verb string, in, out codec.Message) error {
	body, err := in.MarshalVT()
	if err != nil {
		return err
	}
	body, failure := n.ask(ctx, p, verbs.Request{World: world, Verb: verb, Format: codec.Protobuf, Body: body})
	if failure != nil {
		return failure
	}
	return out.UnmarshalVT(body)
}

// Blob implements [verbs.Cluster].
func (n *Node) Blob(ctx context.Context, id store.BlobID) ([]byte, error) {
	for _, k := range n.Keepers() {
		if data, err := k.Store.BlobOf(id); err == nil {
			return data, nil
		}
	}
	// The blob is missing only if every partition says so.
	failure := fmt.Errorf("%s: %w", id.Hash, store.ErrNoBlob)
	for p := range n.partitions {
		data, err := joinStretches(func(offset, _ uint64, page *events.Fetched) error {
			request := &stored.Borrowing{Hash: id.Hash[:], Kind: uint32(id.Kind), Offset: offset}
			return n.call(ctx, p, bus.NoWorld, borrowVerb, request, page)
		})
		switch {
		case client.HasCode(err, events.NotFound):
		case err != nil:
			failure = err
		case design.HashOf(data) != id.Hash:
			failure = fmt.Errorf("partition %d gave other bytes for %s; run `coppice verify` on its nodes", p, id.Hash)
		default:
			return data, nil
		}
	}
	return nil, failure
}

// fetchBlob answers borrowVerb, with a stretch of a blob from this follower's store.
func (f *follower) fetchBlob(request *stored.Borrowing) (*events.Fetched, error) {
	id := store.BlobID{Hash: design.HashFrom(request.Hash), Kind: store.BlobKind(request.Kind)}
	data, err := f.service.Store.BlobOf(id)
	if errors.Is(err, store.ErrNoBlob) {
		return nil, events.Errorf(events.NotFound, "%v", err)
	}
	rest := data[min(request.Offset, uint64(len(data))):]
	return &events.Fetched{Data: rest[:min(len(rest), stretchBytes)], Size: uint64(len(data))}, err
}

// joinStretches joins all that fetch gives. It passes on the seq of the first.
func joinStretches(fetch func(offset, seq uint64, into *events.Fetched) error) ([]byte, error) {
	var data []byte
	var seq uint64
	for {
		var page events.Fetched
		if err := fetch(uint64(len(data)), seq, &page); err != nil {
			return nil, err
		}
		data = append(data, page.Data...)
		seq = page.Seq
		if uint64(len(data)) >= page.Size {
			return data, nil
		}
	}
}

// World implements [verbs.Inside].
func (n *Node) World(name string, seq uint64) (*world.World, error) {
	p := store.PartitionOf(name, n.partitions)
	if f := n.followers[p]; f != nil && f.progress.isServing() {
		if err := f.proposer.barrier(writesOf(name)); err != nil {
			return nil, err
		}
		return f.service.World(name, seq)
	}
	data, err := joinStretches(func(offset, at uint64, page *events.Fetched) error {
		state := &events.FetchRequest_StateAt{StateAt: cmp.Or(at, seq)}
		return n.call(n.life, p, name, "fetch", &events.FetchRequest{What: state, Offset: offset}, page)
	})
	if err != nil {
		return nil, err
	}
	return snapshot.Unpack(data, n.designs)
}

// SeqAt implements [verbs.Inside].
func (n *Node) SeqAt(name string, at time.Time) (uint64, error) {
	p := store.PartitionOf(name, n.partitions)
	if f := n.followers[p]; f != nil && f.progress.isServing() {
		return f.service.SeqAt(name, at)
	}
	var found events.Found
	last := &events.FindRequest{Filter: &events.Filter{Until: timestamppb.New(at)}, NewestFirst: true, Limit: 1}
	err := n.call(n.life, p, name, "find", last, &found)
	if client.HasCode(err, events.NotFound) || err == nil && len(found.Events) == 0 {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return found.Events[0].Seq, nil
}

// Designs implements [verbs.Inside].
func (n *Node) Designs() *design.Library { return n.designs }
