package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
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

const (
	stretchBytes = 720 << 10
	// pageWorlds fit a message as JSON.
	pageWorlds = 2000
)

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

// worlds merges the partitions' lists. One that is down fails the list, but hides no work in the others from a compactor.
func (n *Node) worlds(ctx context.Context, request *events.WorldsRequest) (*events.WorldList, error) {
	now := &events.WorldsRequest{Page: request.Page, Owed: request.Owed, Wait: min(request.Wait, 0)}
	list, err := n.gather(ctx, now)
	if err != nil || len(list.Worlds) > 0 || !request.Owed || request.Wait == 0 {
		return list, err
	}
	waiting, found := context.WithCancel(ctx)
	defer found()
	var group errgroup.Group
	for p := range n.partitions {
		group.Go(func() error {
			var owed events.WorldList
			if n.call(waiting, p, bus.NoWorld, owedVerb, request, &owed) != nil {
				pause(waiting, retryAfter)
			} else if len(owed.Worlds) > 0 {
				found()
			}
			return nil
		})
	}
	_ = group.Wait() // None of them fails.
	return n.gather(ctx, now)
}

func (n *Node) gather(ctx context.Context, request *events.WorldsRequest) (*events.WorldList, error) {
	lists := make([]events.WorldList, n.partitions)
	var group errgroup.Group
	for p := range lists {
		group.Go(func() error {
			err := n.call(ctx, p, bus.NoWorld, "worlds", request, &lists[p])
			if request.Owed && client.Retryable(err) {
				return nil
			}
			return err
		})
	}
	err, all := group.Wait(), new(events.WorldList)
	for p := range lists {
		if all.Worlds = append(all.Worlds, lists[p].Worlds...); lists[p].Next != "" && (all.Next == "" || lists[p].Next < all.Next) {
			all.Next = lists[p].Next
		}
	}
	all.Worlds = slices.DeleteFunc(all.Worlds, func(w *events.WorldInfo) bool { return all.Next != "" && w.World >= all.Next })
	slices.SortFunc(all.Worlds, func(a, b *events.WorldInfo) int { return strings.Compare(a.World, b.World) })
	if len(all.Worlds) > pageWorlds {
		all.Worlds, all.Next = all.Worlds[:pageWorlds], all.Worlds[pageWorlds].World
	}
	return all, err
}

// Blob implements [verbs.Cluster].
func (n *Node) Blob(ctx context.Context, id store.BlobID) ([]byte, error) {
	for _, k := range n.Keepers() {
		if data, err := blobIn(k.Store, id); err == nil {
			return data, nil
		}
	}
	var failure error
	for p := range n.partitions {
		data, err := n.stretches(func(offset, _ uint64, page *events.Fetched) error {
			return n.call(ctx, p, bus.NoWorld, borrowVerb, &stored.Borrowing{Hash: id.Hash[:], Kind: uint32(id.Kind), Offset: offset}, page)
		})
		if err == nil && design.HashOf(data) == id.Hash {
			return data, nil
		} else if !client.HasCode(err, events.NotFound) {
			failure = err
		}
	}
	return nil, cmp.Or(failure, fmt.Errorf("%s: %w", id.Hash, store.ErrNoBlob))
}

func blobIn(s *store.Store, id store.BlobID) ([]byte, error) {
	if has, err := s.HasBlob(id.Hash, id.Kind); err != nil || !has && id.Kind != 0 {
		return nil, cmp.Or(err, store.ErrNoBlob)
	}
	return s.Blob(id.Hash)
}

// fetchBlob answers borrowVerb, with a stretch of a blob from this follower's store.
func (f *follower) fetchBlob(request *stored.Borrowing) (*events.Fetched, error) {
	data, err := blobIn(f.service.Store, store.BlobID{Hash: design.HashFrom(request.Hash), Kind: store.BlobKind(request.Kind)})
	if errors.Is(err, store.ErrNoBlob) {
		return nil, events.Errorf(events.NotFound, "%v", err)
	}
	rest := data[min(request.Offset, uint64(len(data))):]
	return &events.Fetched{Data: rest[:min(len(rest), stretchBytes)], Size: uint64(len(data))}, err
}

// stretches joins all that fetch gives. It passes on the seq of the first.
func (*Node) stretches(fetch func(offset, seq uint64, into *events.Fetched) error) (data []byte, err error) {
	for seq := uint64(0); ; {
		var page events.Fetched
		if err := fetch(uint64(len(data)), seq, &page); err != nil {
			return nil, err
		}
		if data, seq = append(data, page.Data...), page.Seq; uint64(len(data)) >= page.Size {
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
	data, err := n.stretches(func(offset, at uint64, page *events.Fetched) error {
		return n.call(n.life, p, name, "fetch", &events.FetchRequest{What: &events.FetchRequest_StateAt{StateAt: cmp.Or(at, seq)}, Offset: offset}, page)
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
	err := n.call(n.life, p, name, "find", &events.FindRequest{Filter: &events.Filter{Until: timestamppb.New(at)}, NewestFirst: true, Limit: 1}, &found)
	if client.HasCode(err, events.NotFound) || err == nil && len(found.Events) == 0 {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return found.Events[0].Seq, nil
}

// Designs implements [verbs.Inside].
func (n *Node) Designs() *design.Library { return n.designs }
