// Package mirror rebuilds worlds in another process than ingest, by following their logs over the bus.
package mirror

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/projection"
	"github.com/coppice/coppice/snapshot"
)

const (
	// owedWait is how long one request for owed worlds is held, and owedTimeout when it counts as
	// lost. Both are short, since builds wait meanwhile, but they leave the client the time to move off a silent broker.
	owedWait    = time.Second
	owedTimeout = 8 * time.Second
	// minRefetch is the fewest events to be behind by before fetching the state may be cheaper than reading them.
	minRefetch = 10_000
)

// Mirror is safe for concurrent use.
type Mirror struct {
	client  *client.Client
	designs *design.Library
}

// New returns a mirror of the service that c reaches. Designs are fetched as they are needed, until ctx ends.
func New(ctx context.Context, c *client.Client) *Mirror {
	return &Mirror{c, design.NewLibrary(func(hash design.Hash) ([]byte, error) {
		data, _, err := c.Fetch(ctx, bus.NoWorld, &events.FetchRequest{What: &events.FetchRequest_Hash{Hash: hash.String()}})
		if err == nil && design.HashOf(data) != hash {
			err = fmt.Errorf("what was fetched as %s has another hash", hash)
		}
		return data, err
	})}
}

// Designs returns the library of the service's designs.
func (m *Mirror) Designs() *design.Library { return m.designs }

// StateAt fetches a world as it was at a seq, or for 0 as it is.
func (m *Mirror) StateAt(ctx context.Context, name string, seq uint64) (*world.World, error) {
	data, _, err := m.client.Fetch(ctx, name, &events.FetchRequest{What: &events.FetchRequest_StateAt{StateAt: seq}})
	if err != nil {
		return nil, err
	}
	return snapshot.Unpack(data, m.designs)
}

// Of returns one world's history, for as long as ctx lasts.
func (m *Mirror) Of(ctx context.Context, name string) projection.Source { return source{m, ctx, name} }

type source struct {
	*Mirror
	ctx   context.Context
	world string
}

func (s source) Staged(hash design.Hash) (*world.World, error) {
	return snapshot.Staged(hash, s.designs)
}

func (s source) StateAt(seq uint64) (*world.World, error) {
	return s.Mirror.StateAt(s.ctx, s.world, seq)
}

// Current returns a world's committed state, going on from an earlier one that it returned, which may be nil.
func (m *Mirror) Current(ctx context.Context, name string, earlier *world.World) (*world.World, error) {
	if earlier == nil {
		return m.StateAt(ctx, name, 0)
	}
	w, history := earlier.Thaw(), m.Of(ctx, name)
	// The head of the first answer ends a batch; a page may not.
	for target := uint64(0); target == 0 || w.Seq < target; {
		page, err := m.client.Read(ctx, name, &events.ReadRequest{After: w.Seq, Epoch: w.Epoch})
		// What it has missed is trimmed, or what it has is lost to a restore.
		if client.HasCode(err, events.TooOld) || client.HasCode(err, events.Invalid) || page.GetRestored() != nil {
			return m.StateAt(ctx, name, 0)
		} else if err != nil {
			return nil, err
		}
		if target == 0 {
			if target = page.Seq; target-w.Seq > uint64(max(minRefetch, 2*w.Counts.Entries)) {
				return m.StateAt(ctx, name, 0)
			}
		}
		for _, fact := range page.Events[:min(uint64(len(page.Events)), target-w.Seq)] {
			if err := projection.Fold(w, history, &stored.Record{Time: fact.Time.AsTime().UnixMicro(), Shard: fact.Shard}, fact); err != nil {
				return nil, err
			}
		}
	}
	return w, nil
}

// Owed waits a while for worlds with undecided clock events, and returns them.
func (m *Mirror) Owed(ctx context.Context) ([]*events.WorldInfo, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, owedTimeout, errors.New("ingest does not answer"))
	defer cancel()
	list, err := m.client.Worlds(ctx, &events.WorldsRequest{Owed: true, Wait: owedWait.Seconds()})
	return list.GetWorlds(), err
}

// Propose returns once a decision is on disk.
func (m *Mirror) Propose(ctx context.Context, name string, decision *events.Decision) error {
	return m.client.Call(ctx, name, "decide", decision, new(events.Receipt))
}

// GiveWay does nothing, since no receipt waits in a mirror's process.
func (*Mirror) GiveWay() {}
