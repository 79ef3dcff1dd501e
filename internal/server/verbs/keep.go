package verbs

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// keptAPage keeps a list of hashes well within a message.
const keptAPage = 5000

func (c *call) keep(request *events.KeepRequest) (*events.Kept, error) {
	if request.Manifest == "" && !request.Forget {
		return c.listKept(request.Page)
	}
	id := store.BlobID{Hash: design.ParseHash(request.Manifest), Kind: store.ManifestBlob}
	if id.Hash == (design.Hash{}) {
		return nil, events.Errorf(events.Invalid, "manifest: give the 64 hex digits that stage answered with")
	}
	change := id.SetMark(store.Kept)
	if request.Forget {
		// A repeat finds the manifest no longer kept, and succeeds too.
		_, isStored, err := c.store.MarkOf(id)
		if err != nil {
			return nil, err
		}
		if !isStored {
			return nil, events.Errorf(events.NotFound, "no manifest is kept under the hash %s; list them with `coppice design kept`", id.Hash)
		}
		change = store.Listed{ID: id, Mark: store.Kept}.Remark(store.Unmarked)
	} else if err := c.requireStaged(store.ManifestBlob, request.Manifest); err != nil {
		return nil, err
	}
	if err := c.note("keep", request); err != nil {
		return nil, err
	}
	return new(events.Kept), c.order.Mark(&stored.Marking{Changes: []*stored.MarkChange{change}})
}

func (c *call) listKept(page string) (*events.Kept, error) {
	from := design.ParseHash(page)
	if page != "" && from == (design.Hash{}) {
		return nil, events.Errorf(events.Invalid, "page: give the next of the previous answer")
	}
	kept := new(events.Kept)
	for blob, err := range c.store.ListBlobs(from) {
		switch {
		case err != nil:
			return nil, err
		case blob.Mark != store.Kept:
		case len(kept.Manifests) < keptAPage:
			kept.Manifests = append(kept.Manifests, blob.ID.Hash.String())
		default:
			kept.Next = blob.ID.Hash.String()
			return kept, nil
		}
	}
	return kept, nil
}
