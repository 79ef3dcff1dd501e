package ingest

import (
	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/server/telemetry"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/storage/backup"
)

// backUpAlone must come before whatever writes, so that a stop ships the last writes.
func (s *Service) backUpAlone(options Options, keeper *verbs.Keeper) error {
	source := func() *backup.Source { return sourceOf(keeper, true) }
	return s.followWithBackups(options, backup.Service{
		ID:      keeper.Store.ID(),
		Data:    options.Data,
		Sources: map[int]func() *backup.Source{0: source},
	})
}

func (s *Service) backUpNode(options Options) error {
	service := backup.Service{
		ID:         s.node.ID(),
		Node:       options.Cluster.Node,
		Partitions: s.node.Partitions(),
		Data:       options.Data,
		Sources:    map[int]func() *backup.Source{},
	}
	for _, partition := range s.node.Followed() {
		service.Sources[partition] = func() *backup.Source {
			keeper, isServing := s.node.KeeperOf(partition)
			if keeper == nil {
				return nil
			}
			source := sourceOf(keeper, isServing)
			source.Position = cluster.Settled
			return source
		}
	}
	err := s.followWithBackups(options, service)
	// The node leaves first, so that the last pieces have all that it applied, and no peer waits for them.
	s.onStop(s.node.Leave)
	return err
}

func sourceOf(keeper *verbs.Keeper, isCurrent bool) *backup.Source {
	return &backup.Source{
		Store:     keeper.Store,
		IsCurrent: isCurrent,
		Now:       keeper.Clock().Now,
		Confirmed: keeper.ConfirmedTime,
	}
}

func (s *Service) followWithBackups(options Options, service backup.Service) error {
	if options.Backup.Place == "" {
		return nil
	}
	follower, err := backup.Follow(options.Backup, service, s.log)
	if err != nil {
		return err
	}
	s.onStop(follower.Close)
	return s.telemetry.Observe(telemetry.Gauge{
		Name:        "coppice.backup.age",
		Unit:        "s",
		Description: "How long ago the place of --backup-to last had all that was committed",
		Read:        func() (float64, bool) { return follower.Age().Seconds(), true },
	})
}
