package ingest

import (
	"context"

	"github.com/coppice/coppice/internal/compactor"
	"github.com/coppice/coppice/internal/history"
	"github.com/coppice/coppice/internal/sequencer"
	"github.com/coppice/coppice/internal/service"
	"github.com/coppice/coppice/internal/store"
)

// lockData comes first in a start: the store's lock is what keeps a second ingest off the folder.
func (s *Service) lockData(options Options) (err error) {
	if s.data, err = store.Open(options.Data); err == nil {
		s.stops = append(s.stops, s.data.Close)
	}
	return err
}

func (s *Service) startAlone(options Options) error {
	parts, err := s.startParts(options, s.data)
	if err != nil {
		return err
	}
	verbs := service.New(parts)
	s.verbs = newDrain(verbs)
	s.startBackground(options, verbs)
	return s.observeStores(func() []served { return []served{{parts.Store, parts.Feed}} })
}

// startParts starts what serves the worlds of one store.
func (s *Service) startParts(options Options, data *store.Store) (service.Parts, error) {
	relay, err := s.startFeed(options, data)
	if err != nil {
		return service.Parts{}, err
	}
	options.Tuning.Committed = s.telemetry.Committed
	past := history.New(data, s.log)
	writer := sequencer.Start(data, past, s.log, options.Tuning)
	s.onStop(writer.Close)
	return service.Parts{Store: data, History: past, Sequencer: writer, Order: writer, Feed: relay, Telemetry: s.telemetry, Log: s.log, Gate: &s.gate}, nil
}

func (s *Service) startBackground(options Options, verbs *service.Service) {
	s.runUntilStop(verbs.KeepIndex)
	s.onStop(verbs.Close)
	s.runUntilStop(verbs.Reclaim)
	if options.Retain > 0 {
		s.runUntilStop(func(ctx context.Context) { verbs.Retain(ctx, options.Retain) })
	}
	if !options.ExternalCompactor {
		s.runUntilStop(func(ctx context.Context) { compactor.Run(ctx, service.Hosted{Service: verbs}, s.telemetry, s.log) })
	}
}
