package cluster

import (
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/client"
)

// So many worlds, in so many bytes of protobuf, fit a message as JSON.
const (
	pageWorlds     = 2000
	pageWorldBytes = 400 << 10
)

// worlds merges the partitions' lists. One that is down fails the list, but hides no work in the others from a compactor.
func (n *Node) worlds(ctx context.Context, request *events.WorldsRequest) (*events.WorldList, error) {
	// A negative wait is passed on, to be refused.
	atOnce := &events.WorldsRequest{Page: request.Page, Owed: request.Owed, Wait: min(request.Wait, 0)}
	atOnce.WithDetails = request.WithDetails
	list, err := n.listWorlds(ctx, atOnce)
	if err != nil || len(list.Worlds) > 0 || !request.Owed || request.Wait == 0 {
		return list, err
	}
	n.awaitOwed(ctx, request)
	return n.listWorlds(ctx, atOnce)
}

// awaitOwed returns once some partition has a world that is owed a decision, or all have held the request for its wait.
func (n *Node) awaitOwed(ctx context.Context, request *events.WorldsRequest) {
	ctx, found := context.WithCancel(ctx)
	defer found()
	var asking sync.WaitGroup
	for p := range n.partitions {
		asking.Go(func() {
			var owed events.WorldList
			if err := n.call(ctx, p, bus.NoWorld, owedVerb, request, &owed); err != nil {
				clock.Pause(ctx, retryAfter) // Or the compactor would spin while all are down.
			} else if len(owed.Worlds) > 0 {
				found()
			}
		})
	}
	asking.Wait()
}

func (n *Node) listWorlds(ctx context.Context, request *events.WorldsRequest) (*events.WorldList, error) {
	pages := make([]*events.WorldList, n.partitions)
	var group errgroup.Group
	for p := range pages {
		pages[p] = new(events.WorldList)
		group.Go(func() error {
			err := n.call(ctx, p, bus.NoWorld, "worlds", request, pages[p])
			if request.Owed && client.Retryable(err) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return mergePages(pages), nil
}

// mergePages ends its page where the first of the pages ends, since worlds may be missing from there on.
func mergePages(pages []*events.WorldList) *events.WorldList {
	all := new(events.WorldList)
	for _, page := range pages {
		all.Worlds = append(all.Worlds, page.Worlds...)
		if page.Next != "" && (all.Next == "" || page.Next < all.Next) {
			all.Next = page.Next
		}
	}
	if all.Next != "" {
		all.Worlds = slices.DeleteFunc(all.Worlds, func(w *events.WorldInfo) bool { return w.World >= all.Next })
	}
	slices.SortFunc(all.Worlds, func(a, b *events.WorldInfo) int { return strings.Compare(a.World, b.World) })
	bytes := 0
	for i, w := range all.Worlds {
		if i == pageWorlds || bytes > pageWorldBytes {
			all.Next = w.World
			all.Worlds = all.Worlds[:i]
			break
		}
		bytes += w.SizeVT()
	}
	return all
}
