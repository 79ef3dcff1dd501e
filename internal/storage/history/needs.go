package history

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/snapshot"
)

// Needs gathers the blobs that some events and states can't be folded without, each after those that it names.
type Needs struct {
	Designs *design.Library
	IDs     []store.BlobID
	seen    map[store.BlobID]bool
}

// blobKinds says what is stored under each kind of hash that an event can hold.
var blobKinds = map[traits.Holds_Value]store.BlobKind{
	traits.Holds_design_hash:   store.DesignBlob,
	traits.Holds_manifest_hash: store.ManifestBlob,
	traits.Holds_state_hash:    store.StateBlob,
}

// BlobsOf lists the blobs that an event names.
func BlobsOf(event *events.Event) (ids []store.BlobID) {
	for _, blob := range kinds.Blobs(event) {
		ids = append(ids, store.BlobID{Hash: design.ParseHash(blob.Hash), Kind: blobKinds[blob.Holds]})
	}
	return ids
}

func (n *Needs) event(fact *events.Event) error {
	for _, id := range BlobsOf(fact) {
		if err := n.Add(id.Hash, id.Kind); err != nil {
			return err
		}
	}
	return nil
}

// Add notes a blob, and all that it names.
func (n *Needs) Add(hash design.Hash, kind store.BlobKind) error {
	id := store.BlobID{Hash: hash, Kind: kind}
	if hash == (design.Hash{}) || n.seen[id] {
		return nil
	} else if n.seen == nil {
		n.seen = map[store.BlobID]bool{}
	}
	n.seen[id] = true
	data, err := n.Designs.Bytes(hash)
	if err == nil {
		err = n.Within(store.Blob{Kind: kind, Data: data})
	}
	n.IDs = append(n.IDs, id)
	return err
}

// Within notes all that a blob names.
func (n *Needs) Within(blob store.Blob) (err error) {
	add := func(hash string, kind store.BlobKind) {
		if err == nil {
			err = n.Add(design.ParseHash(hash), kind)
		}
	}
	switch blob.Kind {
	case store.DesignBlob:
		var d events.Design
		err = d.UnmarshalVT(blob.Data)
		for _, part := range d.Parts {
			add(part, store.DesignBlob)
		}
	case store.ManifestBlob:
		var m events.Manifest
		err = m.UnmarshalVT(blob.Data)
		for _, part := range m.Parts {
			add(part, store.ManifestBlob)
		}
		for _, level := range m.Levels {
			add(level, store.DesignBlob)
		}
	case store.StateBlob:
		var w *world.World
		if w, err = snapshot.Unpack(blob.Data, n.Designs); err == nil {
			err = n.state(w)
		}
	}
	return err
}

func (n *Needs) state(w *world.World) error {
	err := n.Add(w.Manifest.Hash(), store.ManifestBlob)
	for _, update := range w.Updates {
		if err == nil {
			err = n.Add(update.Grid, store.ManifestBlob)
		}
	}
	for _, level := range w.Levels.All() {
		for _, table := range level.Tables.All() {
			if err == nil {
				err = n.Add(table.Basis.Design, store.DesignBlob)
			}
		}
		for _, actor := range level.Actors.All() {
			if err == nil {
				err = n.Add(design.ParseHash(actor.State.Design), store.DesignBlob)
			}
		}
	}
	return err
}
