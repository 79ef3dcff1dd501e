package cluster

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Stage is how far a follower is in the upgrade to this program's rules.
type Stage string

// A follower goes from Undrained through Drained to Upgraded.
const (
	// Undrained runs an earlier release, and has not met the marker.
	Undrained Stage = "undrained"
	// Drained has applied all that its release may, and can be started with this one.
	Drained Stage = "drained"
	// Upgraded runs this release.
	Upgraded Stage = "upgraded"
	// Stuck is silent, or has halted for another reason. It won't drain by itself.
	Stuck Stage = "stuck"
)

// Upgrading is one follower's part in an upgrade.
type Upgrading struct {
	Partition int    `json:"partition"`
	Node      string `json:"node"`
	Stage     Stage  `json:"stage"`
	Trouble   string `json:"trouble,omitempty"`
}

// Stages returns those of all followers, by partition and node.
func (o *Operator) Stages(ctx context.Context) ([]Upgrading, error) {
	all, err := o.readReports(ctx, o.js)
	if err != nil {
		return nil, streamFailure(err)
	}
	var list []Upgrading
	for p, reports := range all {
		for _, node := range slices.Sorted(maps.Keys(reports)) {
			report := reports[node]
			list = append(list, Upgrading{p, node, stageOf(report), report.Follower.Trouble})
		}
	}
	return list, nil
}

func stageOf(report *stored.Standing) Stage {
	state := report.Follower.State
	isOlder := report.Semantics < semantics
	switch {
	case isOlder && strings.Contains(report.Follower.Trouble, fromLaterVersion):
		return Drained
	case state == events.FollowerState_silent || state == events.FollowerState_halted:
		return Stuck
	case isOlder:
		return Undrained
	default:
		return Upgraded
	}
}

// Drain puts the marker of this program's rules in every partition's stream. It is safe to repeat.
func (o *Operator) Drain(ctx context.Context) error {
	for p := range o.partitions {
		if err := o.publishMarker(ctx, o.js, p); err != nil {
			return streamFailure(err)
		}
	}
	return nil
}
