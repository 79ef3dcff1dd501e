package ingest

import (
	"github.com/coppice/coppice/internal/feed"
	"github.com/coppice/coppice/internal/store"
)

// startFeed relays a store's worlds until the service stops. It returns nil if the feed is off.
func (s *Service) startFeed(options Options, data *store.Store) (*feed.Relay, error) {
	if !options.Feed.On {
		return nil, nil
	}
	// On a connection of its own, its large messages queue before no receipt.
	conn, err := s.dial("coppice feed")
	if err != nil {
		return nil, err
	}
	relay, err := feed.New(data, conn, options.Feed, s.log)
	if err == nil {
		s.runUntilStop(relay.Run)
	}
	return relay, err
}
