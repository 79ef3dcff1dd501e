package ingest

import (
	"time"

	"github.com/coppice/coppice/internal/base/files"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/server/telemetry"
	"github.com/coppice/coppice/internal/server/verbs"
)

func (s *Service) startTelemetry(options Options) (err error) {
	if s.telemetry, err = telemetry.Start("ingest", s.log); err != nil {
		return err
	}
	s.onStop(s.telemetry.Close)
	return s.telemetry.Observe(
		telemetry.Gauge{Name: "coppice.memory.used", Unit: "By", Description: "What caches and answers hold of --max-memory", Read: func() (float64, bool) {
			return float64(s.memory.Work.Used() + s.memory.Outgoing.Used()), true
		}},
		telemetry.Gauge{Name: "coppice.disk.used", Unit: "By", Description: "The data folder's files", Read: func() (float64, bool) {
			return float64(files.Used(options.Data)), true
		}},
		telemetry.Gauge{Name: "coppice.disk.free", Unit: "By", Description: "Room left on the data folder's disk", Read: func() (float64, bool) {
			free, err := files.Free(options.Data)
			return float64(free), err == nil
		}},
	)
}

func (s *Service) observeNode() error {
	return s.telemetry.Observe(
		telemetry.Gauge{Name: "coppice.cluster.unserved", Description: "This node's partitions that have halted or are catching up", Read: func() (float64, bool) {
			return float64(s.unserved()), true
		}},
		telemetry.Gauge{Name: "coppice.cluster.lag", Description: "The most messages by which this node is behind another follower", Read: func() (float64, bool) {
			_, lag := s.node.Health()
			return float64(lag), true
		}},
	)
}

// observeKeepers has the lags of the keepers that list gives measured.
func (s *Service) observeKeepers(list func() []*verbs.Keeper) error {
	return s.telemetry.Observe(
		clockJumpGauge(list),
		logAheadGauge(list),
		residentsGauge(list),
		indexLagGauge(list),
		telemetry.Gauge{Name: "coppice.compactor.lag", Unit: "s", Description: "How long the world that has waited longest for a decision has", Read: func() (lag float64, _ bool) {
			for _, one := range list() {
				if worlds, since := one.Store.Backlog(); worlds > 0 {
					lag = max(lag, time.Since(since).Seconds())
				}
			}
			return lag, true
		}},
		telemetry.Gauge{Name: "coppice.compactor.owed", Description: "Worlds that wait for a decision", Read: func() (sum float64, _ bool) {
			for _, one := range list() {
				worlds, _ := one.Store.Backlog()
				sum += float64(worlds)
			}
			return sum, true
		}},
		telemetry.Gauge{Name: "coppice.feed.lag", Description: "Committed events that are not in the feed yet", Read: func() (sum float64, on bool) {
			for _, one := range list() {
				if one.Relay != nil {
					sum, on = sum+float64(one.Relay.Lag()), true
				}
			}
			return sum, on
		}},
	)
}

func residentsGauge(list func() []*verbs.Keeper) telemetry.Gauge {
	read := func() (float64, bool) {
		worlds := 0
		for _, one := range list() {
			worlds += one.Sequencer.Residents()
		}
		return float64(worlds), true
	}
	return telemetry.Gauge{Name: "coppice.worlds.resident", Description: "Worlds in memory", Read: read}
}

func indexLagGauge(list func() []*verbs.Keeper) telemetry.Gauge {
	read := func() (float64, bool) {
		var sum uint64
		for _, one := range list() {
			lag, err := search.Lag(one.Store)
			if err != nil {
				return 0, false
			}
			sum += lag
		}
		return float64(sum), true
	}
	return telemetry.Gauge{Name: "coppice.index.lag", Description: "Events that wait for the lookup index", Read: read}
}
