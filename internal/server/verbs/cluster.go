package verbs

import (
	"context"
	"errors"
	"fmt"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Cluster is what a partition's service needs of the rest: the stream that orders its writes, and what other partitions hold.
type Cluster interface {
	Order
	Partitions() int
	// Blob looks in every partition, for any kind if that is 0. The error for none wraps store.ErrNoBlob.
	Blob(context.Context, store.BlobID) ([]byte, error)
	World(name string, seq uint64) (*world.World, error)
	// Renew returns once the stream has a renewal, which every follower then hears.
	Renew(*stored.Renewal) error
	// InStep reports whether the partition is served, once this node has read all that the stream held at the call.
	InStep() bool
	// CatchUp reports whether this node has committed all of a world's writes that the stream held at the call.
	CatchUp(world string) bool
}

var clusterVerbs = []Verb{{"cluster", "Say how the cluster stands, or retire a dead node", NoWorld, typed((*call).noCluster)}}

// noCluster answers only where no node stands before the service.
func (*call) noCluster(*events.ClusterRequest) (*events.Cluster, error) {
	return nil, events.Errorf(events.NotFound, "this service runs alone; a cluster's nodes are started with --cluster")
}

// has reports whether a blob is staged. One that waits to be freed, or that another partition has, is staged here anew.
func (c *call) has(id store.BlobID) (bool, error) {
	if has, err := c.store.HasBlob(id.Hash, id.Kind); has || err != nil {
		return has, err
	}
	data, err := c.blobOf(id)
	if err == nil {
		err = c.stageWithNeeds(store.Blob{Kind: id.Kind, Data: data})
	}
	// To stage a damaged blob again mends it.
	if errors.Is(err, store.ErrNoBlob) || errors.Is(err, store.ErrDamaged) {
		return false, nil
	}
	return err == nil, err
}

// stageWithNeeds stores a blob after all that it names, so that whatever is stored can be loaded.
func (c *call) stageWithNeeds(blob store.Blob) error {
	needs := history.Needs{Designs: design.NewLibrary(c.blob)}
	if err := needs.Within(blob); err != nil {
		return err
	}
	for _, id := range needs.IDs {
		has, err := c.has(id)
		if err != nil {
			return err
		}
		if !has {
			return fmt.Errorf("%s: %w", id.Hash, store.ErrNoBlob)
		}
	}
	return c.order.Stage(blob)
}

// blob returns what is staged under a hash, here or in another partition.
func (c *call) blob(hash design.Hash) ([]byte, error) { return c.blobOf(store.BlobID{Hash: hash}) }

// blobOf is blob for one kind, or for any if that is 0.
func (c *call) blobOf(id store.BlobID) ([]byte, error) {
	data, err := c.store.BlobOf(id)
	if errors.Is(err, store.ErrNoBlob) && c.cluster != nil {
		return c.cluster.Blob(c.ctx, id)
	}
	return data, err
}
