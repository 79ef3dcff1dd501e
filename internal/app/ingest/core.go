package ingest

import (
	"context"
	"errors"
	"fmt"

	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/storage/store"
)

// lockData comes first in a start: the store's lock is what keeps a second ingest off the folder.
func (s *Service) lockData(options Options) error {
	if options.Cluster.On {
		return nil
	}
	marker, err := store.ReadMarker(options.Data)
	if marker != nil {
		return fmt.Errorf("%s is the data of a cluster's node; start it with --cluster, or restore a backup to another folder", options.Data)
	} else if err != nil {
		return err
	}
	if s.data, err = store.Open(options.Data); err == nil {
		s.stops = append(s.stops, s.data.Close)
	}
	return err
}

// startKeepers starts what answers the verbs: one store's keeper, or a cluster's node.
func (s *Service) startKeepers(ctx context.Context, options Options) (err error) {
	config := verbs.KeeperConfig{
		Tuning: options.Tuning, ExternalCompactor: options.ExternalCompactor, Retain: options.Retain, Feed: options.Feed,
		Memory: s.memory, Telemetry: s.telemetry, Log: s.log,
	}
	config.Clock = options.Clock
	config.Conn = s.conn
	if options.NATS != "" {
		config.Feed.Domain = options.Login.Domain
		options.Cluster.Domain = options.Login.Domain
	}
	if options.Feed.On {
		if config.FeedConn, err = s.dial("coppice feed"); err != nil {
			return err
		}
	}
	if options.Cluster.On {
		return s.startNode(ctx, options, config)
	}
	alone, err := verbs.NewKeeper(s.data, config, nil)
	if err != nil {
		return err
	}
	s.onStop(alone.Close)
	if err := s.backUpAlone(options, alone); err != nil {
		return err
	}
	s.runUntilStop(alone.Run)
	s.verbs = verbs.NewDrain(alone)
	return s.observeKeepers(func() []*verbs.Keeper { return []*verbs.Keeper{alone} })
}

func (s *Service) startNode(ctx context.Context, options Options, config verbs.KeeperConfig) error {
	conn, err := s.dial("coppice node " + options.Cluster.Node)
	if err != nil {
		return err
	}
	if s.node, err = cluster.Start(ctx, conn, options.Data, options.Cluster, config); err != nil {
		return err
	}
	s.stops = append(s.stops, s.node.Close)
	if err := s.backUpNode(options); err != nil {
		return err
	}
	s.verbs = verbs.NewDrain(s.node)
	s.node.Watch(s.conn)
	if config.FeedConn != nil {
		s.node.Watch(config.FeedConn)
	}
	return errors.Join(s.observeKeepers(s.node.Keepers), s.observeNode())
}
