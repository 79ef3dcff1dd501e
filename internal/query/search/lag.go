package search

import "github.com/coppice/coppice/internal/storage/store"

// Lag counts the committed events that the index has yet to summarise. A world's last events, which
// don't fill a summary, are never indexed and so don't count.
func Lag(s *store.Store) (lag uint64, err error) {
	for _, head := range s.Heads() {
		full := head.Seq / span(1)
		trimmed := head.Base / span(1)
		if full == trimmed {
			continue
		}
		written, err := s.CountSummaries(head.World)
		if err != nil {
			return 0, err
		}
		done := min(max(written, trimmed), full)
		lag += (full - done) * span(1)
	}
	return lag, nil
}
