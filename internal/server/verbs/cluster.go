package verbs

import (
	"context"
	"errors"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
)

// Cluster is what a partition's service needs of the rest: the stream that orders its writes, and what other partitions hold.
type Cluster interface {
	Order
	Partitions() int
	// Blob looks in every partition, for any kind if that is 0. The error for none wraps store.ErrNoBlob.
	Blob(context.Context, store.BlobID) ([]byte, error)
	World(name string, seq uint64) (*world.World, error)
}

var clusterVerbs = []Verb{{"cluster", "Say how the cluster stands, or retire a dead node", NoWorld, typed((*call).noCluster)}}

// noCluster answers only where no node stands before the service.
func (*call) noCluster(*events.ClusterRequest) (*events.Cluster, error) {
	return nil, events.Errorf(events.NotFound, "this service runs alone; a cluster's nodes are started with --cluster")
}

// has reports whether a blob is staged. One that another partition has is brought here, with all that it names.
func (c *call) has(id store.BlobID) (bool, error) {
	if has, err := c.store.HasBlob(id.Hash, id.Kind); has || err != nil || c.cluster == nil {
		return has, err
	}
	data, err := c.cluster.Blob(c.ctx, id)
	if errors.Is(err, store.ErrNoBlob) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, c.stageWithNeeds(store.Blob{Kind: id.Kind, Data: data})
}

// stageWithNeeds stores a blob last, so that whatever is stored can be loaded.
func (c *call) stageWithNeeds(blob store.Blob) error {
	if c.cluster != nil {
		needs := history.Needs{Designs: design.NewLibrary(c.blob)}
		if err := needs.Within(blob); err != nil {
			return err
		}
		for _, id := range needs.IDs {
			if _, err := c.has(id); err != nil {
				return err
			}
		}
	}
	return c.order.Stage(blob)
}

// blob returns what is staged under a hash, here or in another partition.
func (c *call) blob(hash design.Hash) ([]byte, error) {
	data, err := c.store.Blob(hash)
	if errors.Is(err, store.ErrNoBlob) && c.cluster != nil {
		return c.cluster.Blob(c.ctx, store.BlobID{Hash: hash})
	}
	return data, err
}
