package design

import (
	"crypto/sha256"
	"slices"

	"github.com/coppice/coppice/events"
)

// A game that pushes its levels one at a time makes a manifest at each push, and the log keeps them all. So that those
// share what they have in common, a large one is stored as a list of pages, which are its parts.
//
// The levels go in the order of their names, and a page ends at a name whose hash says so. A new level thus changes
// one page, or splits it, and moves no other page's ends. The same levels give the same pages in whatever order they came.
//
// These numbers decide the hash that a merge logs, so a cluster's nodes must agree on them.
const (
	// maxFlatLevels is the most that a merge stores in one piece, which has the same hash as a push of the whole.
	maxFlatLevels = 1000
	// meanPageLevels weighs the page that a push writes against the list of pages, which it also writes.
	meanPageLevels = 64
	// maxPageLevels keeps a page within a message, whatever the names.
	maxPageLevels = 512
)

// endsPage reports whether a page ends with a level, which is its nth.
func endsPage(level string, nth int) bool {
	return nth == maxPageLevels || sha256.Sum256([]byte(level))[0]%meanPageLevels == 0
}

// isOnePage reports whether the first page of some sorted names ends with the last of them.
func isOnePage(names []string) bool {
	for i, name := range names {
		if endsPage(name, i+1) {
			return i == len(names)-1
		}
	}
	return false
}

// Merge returns base with overlay's levels laid over it, and without some that only base has. If that is a new manifest,
// it also returns the blobs that the caller must store: the pages that base lacks, and then the manifest itself.
func (l *Library) Merge(base, overlay *Manifest, without ...string) (*Manifest, [][]byte, error) {
	added := -len(without)
	changed := len(without) > 0
	for _, level := range overlay.Levels() {
		if base.entry(level) == nil {
			added++
		}
		changed = changed || base.DesignHash(level) != overlay.DesignHash(level)
	}
	switch {
	case base == nil || base.count+added == len(overlay.Levels()):
		return overlay, nil, nil
	case !changed:
		return base, nil, nil
	}

	m := &merger{base: base, overlay: overlay, paged: base.count+added > maxFlatLevels, fresh: map[Hash][]byte{}}
	m.without = slices.Sorted(slices.Values(without))
	hash, err := m.run()
	if err != nil {
		return nil, nil, err
	}
	// It is read from its bytes, so it is just what a later load will find.
	merged, err := l.manifests.get(hash, func() (*Manifest, error) {
		return l.readManifest(hash, func(hash Hash) ([]byte, error) {
			if data, ok := m.fresh[hash]; ok {
				return data, nil
			}
			return l.fetch(hash)
		})
	})
	return merged, m.blobs, err
}

// merger writes one merged manifest.
type merger struct {
	base, overlay *Manifest
	paged         bool
	// without is sorted.
	without []string

	// open has the levels that are in no page yet, and parts the hashes of the pages so far.
	open  map[string]string
	parts []string
	// blobs are to be stored, and fresh has the same by hash.
	blobs [][]byte
	fresh map[Hash][]byte
}

// run goes through the base's pages, and opens only those that the overlay touches. It returns the manifest's hash.
func (m *merger) run() (Hash, error) {
	m.open = map[string]string{}
	rest := m.overlay.Levels()
	for _, page := range m.base.pages {
		within, found := slices.BinarySearch(rest, page.lastName())
		if found {
			within++
		}
		if m.paged && page.closed && within == 0 && len(m.open) == 0 && len(m.without) == 0 {
			m.parts = append(m.parts, page.hash.String())
			continue
		}
		names := slices.Concat(page.names, rest[:within])
		slices.Sort(names)
		if err := m.add(slices.Compact(names)); err != nil {
			return Hash{}, err
		}
		rest = rest[within:]
	}
	if err := m.add(rest); err != nil {
		return Hash{}, err
	}
	if m.paged && len(m.open) > 0 {
		if err := m.closePage(); err != nil {
			return Hash{}, err
		}
	}
	return m.write(&events.Manifest{Levels: m.open, Parts: m.parts})
}

// add takes the next levels, in order.
func (m *merger) add(names []string) error {
	for _, name := range names {
		if _, dropped := slices.BinarySearch(m.without, name); dropped {
			continue
		}
		from := m.overlay.entry(name)
		if from == nil {
			from = m.base.entry(name)
		}
		m.open[name] = from.hash.String()
		if m.paged && endsPage(name, len(m.open)) {
			if err := m.closePage(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *merger) closePage() error {
	hash, err := m.write(&events.Manifest{Levels: m.open})
	m.parts = append(m.parts, hash.String())
	m.open = map[string]string{}
	return err
}

// write adds a piece to the blobs, unless it is stored already as a page of the base.
func (m *merger) write(piece *events.Manifest) (Hash, error) {
	hash, data, err := Encode(piece)
	if err != nil {
		return Hash{}, err
	}
	stored := slices.ContainsFunc(m.base.pages, func(page *manifestPage) bool { return page.hash == hash })
	if !stored {
		m.blobs = append(m.blobs, data)
		m.fresh[hash] = data
	}
	return hash, nil
}
