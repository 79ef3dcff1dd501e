package design

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/coppice/coppice/events"
)

// Manifest is one build of a game. It loads a level's design when that is first
// asked for. A nil Manifest has no levels.
type Manifest struct {
	hash    Hash
	renames []*events.Rename
	library *Library
	// pages are as [inOrder] leaves them, and count is the levels in all of them.
	pages []*manifestPage
	count int

	// names is listed on demand, since a fold goes through many manifests that nobody lists.
	names     []string
	listNames sync.Once
	// withAreas holds the answers of LevelsWithAreas, once there are any.
	withAreas atomic.Pointer[map[string][]string]
}

// readManifest parses only the pages that no other manifest in memory has.
func (l *Library) readManifest(hash Hash, fetch func(Hash) ([]byte, error)) (*Manifest, error) {
	read := func(hash Hash) (*manifestPage, error) {
		return l.manifestPages.get(hash, func() (*manifestPage, error) {
			data, err := fetch(hash)
			if err != nil {
				return nil, err
			}
			return parseManifestPage(hash, data)
		})
	}
	root, err := read(hash)
	if err != nil {
		return nil, err
	}
	m := &Manifest{hash: hash, renames: slices.Clone(root.renames), library: l}
	pages := []*manifestPage{root}
	size := root.bytes
	for _, part := range root.parts {
		page, err := read(ParseHash(part))
		if err != nil {
			return nil, err
		}
		size += page.bytes
		if size > events.MaxDesignBytes {
			return nil, errTooLarge(hash)
		}
		if len(page.parts) > 0 {
			return nil, errNestedParts(page.hash)
		}
		pages = append(pages, page)
		m.renames = append(m.renames, page.renames...)
	}
	m.pages = inOrder(pages)
	for _, page := range m.pages {
		m.count += len(page.names)
	}
	return m, nil
}

// Hash returns the manifest's name.
func (m *Manifest) Hash() Hash {
	if m == nil {
		return Hash{}
	}
	return m.hash
}

// Sibling returns another manifest of the same library.
func (m *Manifest) Sibling(hash Hash) (*Manifest, error) { return m.library.Manifest(hash) }

// Renames returns the renames that come with the build.
func (m *Manifest) Renames() []*events.Rename { return m.renames }

// Levels returns the levels' names in order.
func (m *Manifest) Levels() []string {
	if m == nil {
		return nil
	}
	m.listNames.Do(func() {
		m.names = make([]string, 0, m.count)
		for _, page := range m.pages {
			m.names = append(m.names, page.names...)
		}
	})
	return m.names
}

// Weight estimates, in records, what it costs to load the manifest after one that differs in a level.
func (m *Manifest) Weight() int {
	if m == nil || m.count == 0 {
		return 0
	}
	return len(m.pages) + m.count/len(m.pages)
}

// entry returns nil for a level that the manifest lacks.
func (m *Manifest) entry(level string) *entry {
	if m == nil || m.count == 0 {
		return nil
	}
	// The last page takes whatever is past the others, so a manifest of one page needs no search.
	i, _ := slices.BinarySearchFunc(m.pages[:len(m.pages)-1], level, func(page *manifestPage, level string) int {
		return strings.Compare(page.lastName(), level)
	})
	return m.pages[i].levels[level]
}

// Has reports whether a level has a design.
func (m *Manifest) Has(level string) bool { return m.entry(level) != nil }

// DesignHash returns the hash of a level's design, or the zero Hash.
func (m *Manifest) DesignHash(level string) Hash {
	e := m.entry(level)
	if e == nil {
		return Hash{}
	}
	return e.hash
}

// Level returns a level's design, or nil if the manifest has none.
func (m *Manifest) Level(name string) (*Level, error) {
	e := m.entry(name)
	if e == nil {
		return nil, nil
	}
	if level := e.design.Load(); level != nil {
		return level, nil
	}
	level, err := m.library.Level(e.hash)
	e.design.Store(level)
	return level, err
}
