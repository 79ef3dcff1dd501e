package verbs

import (
	"errors"
	"slices"
	"sync"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/snapshot"
)

// fetchBytes still fits a message as JSON's base 64.
const fetchBytes = 720 << 10

func (c *call) fetch(request *events.FetchRequest) (*events.Fetched, error) {
	var whole packed
	var err error
	switch what := request.What.(type) {
	case *events.FetchRequest_Hash:
		if whole.data, err = c.blob(design.ParseHash(what.Hash)); errors.Is(err, store.ErrNoBlob) {
			err = events.Errorf(events.NotFound, "nothing is staged under the hash %.80q", what.Hash)
		}
	case *events.FetchRequest_StateAt:
		whole, err = c.packedState(what.StateAt)
	default:
		err = events.Errorf(events.Invalid, "give a hash or state_at to fetch")
	}
	if err != nil {
		return nil, err
	}
	size := uint64(len(whole.data))
	if request.Offset > size {
		return nil, events.Errorf(events.Invalid, "offset: %d is past the size, %d", request.Offset, size)
	}
	end := min(request.Offset+fetchBytes, size)
	if whole.seq != 0 && end < size {
		c.packed.keep(whole)
	}
	return &events.Fetched{Data: whole.data[request.Offset:end], Size: size, Seq: whole.seq}, nil
}

func (c *call) packedState(seq uint64) (packed, error) {
	if _, err := c.head(); err != nil {
		return packed{}, err
	}
	if known, ok := c.packed.take(c.world, seq); ok {
		return known, nil
	}
	var w *world.World
	var err error
	if seq == 0 {
		w, err = c.sequencer.Current(c.world)
	} else {
		w, err = c.stateAt(seq)
	}
	if err != nil {
		return packed{}, err
	}
	c.history.Keep(c.world, w)
	data, err := snapshot.Pack(w)
	return packed{c.world, w.Seq, data}, err
}

type packed struct {
	world string
	seq   uint64
	data  []byte
}

// packedStates holds the states that are being fetched, from one stretch to the next.
type packedStates struct {
	mu     sync.Mutex
	states []packed
}

const maxPackedStates = 8

func (p *packedStates) keep(state packed) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.states = append(slices.Delete(p.states, 0, max(len(p.states)+1-maxPackedStates, 0)), state)
}

func (p *packedStates) take(world string, seq uint64) (packed, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.states, func(s packed) bool { return s.world == world && s.seq == seq })
	if i < 0 {
		return packed{}, false
	}
	state := p.states[i]
	p.states = slices.Delete(p.states, i, i+1)
	return state, true
}
