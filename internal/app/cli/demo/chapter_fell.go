package demo

import (
	"context"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/coppice/coppice/events"
)

const clearingRadius = 34 * metre

// camp is where the players' clearings overlap.
var camp = spot{-20 * metre, -30 * metre}

// fell has every shard cut a clearing at once. None has heard of the others'
// work yet, so where clearings overlap, only the receipts say who gets the wood.
func (s *story) fell(ctx context.Context) error {
	receipts := make([]*events.Receipt, len(s.games))
	var shards errgroup.Group
	for i, g := range s.games {
		sin, cos := math.Sincos(2 * math.Pi * (float64(i) + 0.3*s.random.Float64()) / float64(len(s.games)))
		center := spot{camp.x + 0.75*clearingRadius*cos, camp.y + 0.75*clearingRadius*sin}
		shards.Go(func() (err error) {
			receipts[i], err = g.client.Write(ctx, g.clear(center, clearingRadius)...)
			return err
		})
	}
	if err := shards.Wait(); err != nil {
		return err
	}

	var late int
	var seq uint64
	for _, receipt := range receipts {
		seq = max(seq, receipt.Seq)
		for _, issue := range receipt.Issues {
			if issue.Code == events.AlreadyRemoved {
				late += len(issue.Indexes)
			}
		}
	}
	heard, err := s.catchUp(ctx, seq)
	if err != nil {
		return err
	}
	felled := tally{}
	for _, event := range heard {
		if removed := event.GetInstanceRemoved(); removed != nil {
			felled[removed.Component]++
		}
	}
	s.say("Felling", "Their players clear %v.", felled)
	s.say("", "%d swings came second to another shard's and got %s, so no loot was given twice.", late, events.AlreadyRemoved)
	return nil
}
