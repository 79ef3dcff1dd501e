package demo

import (
	"context"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coppice/coppice/events"
)

const (
	clearingRadius = 34 * metre
	fellingRounds  = 24
)

// camp is where the players' clearings overlap.
var camp = spot{-20 * metre, -30 * metre}

// fell has every shard cut a clearing at once. None has heard of the others'
// work yet, so where clearings overlap, only the receipts say who gets the wood.
func (s *story) fell(ctx context.Context) error {
	swings := make([][]*events.Event, len(s.games))
	for i, g := range s.games {
		sin, cos := math.Sincos(2 * math.Pi * (float64(i) + 0.3*s.random.Float64()) / float64(len(s.games)))
		swings[i] = g.clear(spot{camp.x + 0.75*clearingRadius*cos, camp.y + 0.75*clearingRadius*sin}, clearingRadius)
	}
	var receipts []*events.Receipt
	for round := range fellingRounds {
		answers, err := s.swing(ctx, swings, round)
		if err != nil {
			return err
		}
		receipts = append(receipts, answers...)
		s.days.pass(time.Duration(1+round%4) * 6 * time.Minute)
	}

	var late int
	var seq uint64
	for _, receipt := range receipts {
		seq = max(seq, receipt.GetSeq())
		for _, issue := range receipt.GetIssues() {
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

// swing has all shards send one round's share of their events at once. A shard with none gets no receipt.
func (s *story) swing(ctx context.Context, swings [][]*events.Event, round int) ([]*events.Receipt, error) {
	receipts := make([]*events.Receipt, len(s.games))
	var shards errgroup.Group
	for i, g := range s.games {
		all := swings[i]
		if share := all[len(all)*round/fellingRounds : len(all)*(round+1)/fellingRounds]; len(share) > 0 {
			shards.Go(func() (err error) {
				receipts[i], err = g.client.Write(ctx, share...)
				return err
			})
		}
	}
	return receipts, shards.Wait()
}
