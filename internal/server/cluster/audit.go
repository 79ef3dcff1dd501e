package cluster

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/audit"
)

// audit merges the partitions' lists. One that is down fails the list, which would otherwise hide what was done there.
func (n *Node) audit(ctx context.Context, request *events.AuditRequest) (*events.ActionList, error) {
	pages := make([]*events.ActionList, n.partitions)
	var group errgroup.Group
	for p := range pages {
		pages[p] = new(events.ActionList)
		group.Go(func() error { return n.call(ctx, p, bus.NoWorld, "audit", request, pages[p]) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return audit.Merge(pages, request.Limit), nil
}
