package ingest

import (
	"net/http"

	"github.com/coppice/coppice/internal/feed"
	"github.com/coppice/coppice/internal/sequencer"
	"github.com/coppice/coppice/internal/store"
)

// startTelemetry sets s.telemetry.
func (s *Service) startTelemetry(Options) error { return nil }

// observeStore has a store's commits, lags and size measured.
func (s *Service) observeStore(*store.Store, *feed.Relay, *sequencer.Tuning) {}

// metrics serves /metrics.
func (s *Service) metrics() http.Handler { return http.NotFoundHandler() }
