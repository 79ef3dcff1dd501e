package design

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/coppice/coppice/events"
)

// Manifest is one build of a game. It loads a level's design when that is first
// asked for. A nil Manifest has no levels.
type Manifest struct {
	hash    Hash
	renames []*events.Rename
	levels  map[string]*entry
	names   []string
	library *Library
}

type entry struct {
	hash   Hash
	design atomic.Pointer[Level]
}

func newManifest(library *Library, hash Hash, from *events.Manifest) *Manifest {
	m := &Manifest{hash: hash, renames: from.Renames, library: library, levels: make(map[string]*entry, len(from.Levels))}
	for name, design := range from.Levels {
		m.levels[name] = &entry{hash: ParseHash(design)}
	}
	m.names = slices.Sorted(maps.Keys(m.levels))
	return m
}

// Hash returns the manifest's name.
func (m *Manifest) Hash() Hash {
	if m == nil {
		return Hash{}
	}
	return m.hash
}

// Renames returns the renames that come with the build.
func (m *Manifest) Renames() []*events.Rename { return m.renames }

// Levels returns the levels' names in order.
func (m *Manifest) Levels() []string {
	if m == nil {
		return nil
	}
	return m.names
}

// DesignHash returns the hash of a level's design, or the zero Hash.
func (m *Manifest) DesignHash(level string) Hash {
	if m == nil || m.levels[level] == nil {
		return Hash{}
	}
	return m.levels[level].hash
}

// Level returns a level's design, or nil if the manifest has none.
func (m *Manifest) Level(name string) (*Level, error) {
	if m == nil {
		return nil, nil
	}
	e := m.levels[name]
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

// MapOf returns the map that a level belongs to: the one its design names, or else itself.
func (m *Manifest) MapOf(level string) (string, error) {
	design, err := m.Level(level)
	if design == nil || design.Map == "" {
		return level, err
	}
	return design.Map, nil
}
