package ingest

import (
	"github.com/coppice/coppice/internal/feed"
	"github.com/coppice/coppice/internal/store"
)

// startFeed relays a store's worlds until the service stops. It returns nil if the feed is off.
func (s *Service) startFeed(Options, *store.Store) (*feed.Relay, error) { return nil, nil }
