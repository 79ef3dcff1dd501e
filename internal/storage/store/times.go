package store

import "time"

// LatestTime returns the latest time in any world's log, and that world. The time is zero if there is no world.
func (s *Store) LatestTime() (latest time.Time, world string) {
	s.catalog.mu.Lock()
	defer s.catalog.mu.Unlock()
	for name, e := range s.catalog.worlds {
		at := time.UnixMicro(e.head.Time)
		if at.After(latest) {
			latest = at
			world = name
		}
	}
	return latest, world
}
