package store

import (
	"maps"

	"github.com/coppice/coppice/internal/wire/stored"
)

// noteLeases needs c.mu.
func (c *catalog) noteLeases(head *stored.Head) {
	if head.Leased == 0 {
		delete(c.leased, head.World)
		return
	}
	if c.leased == nil {
		c.leased = map[string]*stored.Head{}
	}
	c.leased[head.World] = head
}

// Leased returns, by name, the heads of the worlds in which a lease runs. So a start finds them without loading any.
func (s *Store) Leased() map[string]*stored.Head {
	s.catalog.mu.Lock()
	defer s.catalog.mu.Unlock()
	return maps.Clone(s.catalog.leased)
}
