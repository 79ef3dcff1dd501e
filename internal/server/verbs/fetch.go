package verbs

import (
	"errors"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/snapshot"
)

// fetchBytes still fits a message as JSON's base 64.
const fetchBytes = 720 << 10

// fetchKey names a blob, or a world's packed state at a seq.
type fetchKey struct {
	hash  design.Hash
	world store.Edition
	seq   uint64
}

func (c *call) fetch(request *events.FetchRequest) (*events.Fetched, error) {
	var key fetchKey
	var whole []byte
	var err error
	switch what := request.What.(type) {
	case *events.FetchRequest_Hash:
		key, whole, err = c.fetchBlob(what.Hash)
	case *events.FetchRequest_StateAt:
		key, whole, err = c.fetchState(what.StateAt)
	default:
		err = events.Errorf(events.Invalid, "give a hash or state_at to fetch")
	}
	if err != nil {
		return nil, err
	}
	size := uint64(len(whole))
	if request.Offset > size {
		return nil, events.Errorf(events.Invalid, "offset: %d is past the size, %d", request.Offset, size)
	}
	end := min(request.Offset+fetchBytes, size)
	if end < size {
		c.fetched.Put(key, whole, int64(cap(whole)))
	}
	return &events.Fetched{Data: whole[request.Offset:end], Size: size, Seq: key.seq}, nil
}

func (c *call) fetchBlob(hash string) (fetchKey, []byte, error) {
	key := fetchKey{hash: design.ParseHash(hash)}
	if data, ok := c.fetched.Get(key); ok {
		return key, data, nil
	}
	data, err := c.blob(key.hash)
	if errors.Is(err, store.ErrNoBlob) {
		err = events.Errorf(events.NotFound, "nothing is staged under the hash %.80q", hash)
	}
	return key, data, err
}

// fetchState packs the world at a seq or, for 0, as it is.
func (c *call) fetchState(seq uint64) (key fetchKey, data []byte, err error) {
	if _, err := c.head(); err != nil {
		return key, nil, err
	}
	key = fetchKey{world: c.store.Edition(c.world), seq: seq}
	if data, ok := c.fetched.Get(key); ok {
		return key, data, nil
	}
	w, err := c.World(c.world, seq)
	if err != nil {
		return key, nil, err
	}
	c.history.Keep(c.world, w)
	key.seq = w.Seq
	err = c.rebuilding(func() error {
		data, err = snapshot.Pack(w)
		return err
	})
	return key, data, err
}
