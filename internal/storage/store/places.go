package store

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/coppice/coppice/internal/base/budget"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/storage/columns"
	"github.com/coppice/coppice/internal/wire/stored"
)

// A segment gives a designed instance's place as a number in its level's design, and names the manifest that lists
// those designs. It can't be read without them.
//
// The invariant is that the world has that manifest after each of the segment's batches. So for as long as any of those
// is kept, the world can't be folded without the manifest either, and all that looks after what a fold needs looks
// after the segment too: a sweep keeps those designs, and a backup or an export has them before its blocks.
//
// A run upholds that by beginning a segment where the manifest changes. A load keeps the manifests that its segments
// came with. An import trusts no file that far, and numbers nothing.

// ownCacheBytes is for a store that shares no budget, as that of a command does.
const ownCacheBytes = 256 << 20

// placeLists finds the places that numbers stand for. It is safe for concurrent use.
type placeLists struct {
	library *design.Library
	// recent keeps the lists of designs that no world in memory holds.
	recent *budget.Cache[design.Hash, *design.PlaceList]
}

func newPlaceLists(fetch func(design.Hash) ([]byte, error)) placeLists {
	return placeLists{
		library: design.NewLibrary(fetch),
		recent:  budget.NewCache[design.Hash, *design.PlaceList](budget.New(ownCacheBytes)),
	}
}

// Designs returns the library of the store's designs.
func (s *Store) Designs() *design.Library { return s.places.library }

// CacheWithin has what the store keeps of designs count towards a budget. Nothing else may use the store meanwhile.
func (s *Store) CacheWithin(memory *budget.Budget) {
	s.places.recent = budget.NewCache[design.Hash, *design.PlaceList](memory)
}

// Forget lets go of what the store keeps of the designs that nobody has used since a time.
func (s *Store) Forget(since time.Time) { s.places.recent.Forget(since) }

// in returns the designs of a manifest, which is read when the first is asked for.
func (p *placeLists) in(hash design.Hash) columns.Designs {
	read := sync.OnceValues(func() (*design.Manifest, error) { return p.library.Manifest(hash) })
	return func(level string) (*design.PlaceList, error) {
		manifest, err := read()
		if err != nil {
			return nil, unreadable("a manifest", err)
		}
		of := manifest.DesignHash(level)
		list, err := manifest.PlaceList(level)
		if err != nil {
			return nil, unreadable("the design of level "+level, err)
		}
		if _, isKept := p.recent.Get(of); list != nil && !isKept {
			p.recent.Put(of, list, list.Bytes())
		}
		return list, nil
	}
}

// unreadable is the error for events that need a blob. That is damage, and not something that has yet to be staged.
func unreadable(blob string, cause error) error {
	const cost = "the events that name its instances can't be read until it is pushed again"
	switch {
	case errors.Is(cause, ErrNoBlob):
		return fmt.Errorf("%w: %s %w (%s); %s", ErrDamaged, blob, errMissing, cause.Error(), cost)
	case errors.Is(cause, ErrDamaged), errors.Is(cause, design.ErrMalformed):
		return fmt.Errorf("%w: %s is unsound (%s); %s", ErrDamaged, blob, cause.Error(), cost)
	default:
		return cause
	}
}

// manifestOf returns the manifest that a segment's numbers are of.
func manifestOf(segment *stored.Segment) design.Hash {
	if segment.HasManifestOfHead {
		return design.HashFrom(segment.Head.GetManifest())
	}
	return design.HashFrom(segment.Manifest)
}
