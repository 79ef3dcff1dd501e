package replay

import (
	"context"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/mirror"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection"
)

// wholeWorld stands in Report.Differing for what belongs to no level.
const wholeWorld = "the clocks, game records or players"

// Fork returns the event that makes a target for the stretch of a source after from. Its AtSeq is the stretch's From:
// what follows at once from the event there is taken in, since a fork doesn't owe the firings and regrowth that its source did.
func Fork(ctx context.Context, c *client.Client, source string, from, until uint64) (*events.WorldForked, error) {
	settled, err := afterConsequences(ctx, c, mirror.New(ctx, c), source, from)
	return &events.WorldForked{World: source, AtSeq: min(settled, until), WithShards: true}, err
}

// afterConsequences returns the seq at which the event at seq has had its results, and the compactor's decisions.
func afterConsequences(ctx context.Context, c *client.Client, service *mirror.Mirror, name string, seq uint64) (uint64, error) {
	seq, err := afterResults(ctx, c, service, name, seq)
	if err != nil {
		return 0, err
	}
	return afterDecisions(ctx, c, name, seq)
}

// afterResults returns the last seq of the facts that come straight after seq in its batch and that no event is sent
// for, such as a trigger's firing and its save. Without any, it returns seq.
func afterResults(ctx context.Context, c *client.Client, service *mirror.Mirror, name string, seq uint64) (uint64, error) {
	if seq <= 1 {
		return seq, nil // A world's first fact has no state before it to translate it in.
	}
	page, err := c.Read(ctx, name, &events.ReadRequest{After: seq - 1, Limit: 2})
	if client.HasCode(err, events.TooOld) {
		return seq, nil // A trim ends with a batch.
	}
	if err != nil || len(page.Events) < 2 {
		return seq, err
	}
	cause := page.Events[0]
	if cause.BatchId == "" || page.Events[1].BatchId != cause.BatchId {
		return seq, nil
	}

	before, err := service.StateAt(ctx, name, seq-1)
	if err != nil {
		return 0, err
	}
	t := newTranslator(service.Designs(), before)
	_, _, err = t.translate(cause)
	if err != nil {
		return 0, err
	}
	for {
		page, err := c.Read(ctx, name, &events.ReadRequest{After: seq})
		if err != nil || len(page.Events) == 0 {
			return seq, err
		}
		for _, fact := range page.Events {
			if fact.BatchId != cause.BatchId {
				return seq, nil
			}
			event, lost, err := t.translate(fact)
			if err != nil || event != nil || lost != "" {
				return seq, err
			}
			seq = fact.Seq
		}
	}
}

// afterDecisions returns the last seq of the compactor's decisions that come straight after seq, or else seq.
func afterDecisions(ctx context.Context, c *client.Client, name string, seq uint64) (uint64, error) {
	for {
		page, err := c.Read(ctx, name, &events.ReadRequest{After: seq})
		if err != nil || len(page.Events) == 0 {
			return seq, err
		}
		for _, fact := range page.Events {
			if fact.BatchId != "" || isServicesReading(fact) {
				return seq, nil
			}
			seq = fact.Seq
		}
	}
}

// isServicesReading reports whether a fact is a reading of real_time that no batch held (X4).
func isServicesReading(fact *events.Event) bool {
	return fact.BatchId == "" && fact.GetClockAdvanced() != nil
}

// compareEnds notes where the target ends unlike the source. No list of what can't be carried over is
// complete, since a fork has no past and the source's compactor may have been late.
func (p *player) compareEnds(ctx context.Context) error {
	until, err := afterConsequences(ctx, p.client, p.service, p.Source, p.Until)
	if err != nil {
		return err
	}
	source, err := p.service.StateAt(ctx, p.Source, until)
	if err != nil {
		return err
	}
	target, err := p.service.StateAt(ctx, p.Target, 0)
	if err != nil {
		return err
	}
	p.Differing, err = differing(ctx, p.service, p.Stretch, source, target)
	return err
}

// differing goes by what a shard would load, a level at a time, since the worlds number everything differently.
func differing(ctx context.Context, service *mirror.Mirror, s Stretch, source, target *world.World) ([]string, error) {
	alike := func(levels ...string) (bool, error) {
		first, err := shown(source, service.Of(ctx, s.Source), levels)
		if err != nil {
			return false, err
		}
		second, err := shown(target, service.Of(ctx, s.Target), levels)
		return proto.Equal(first, second), err
	}
	var names []string
	same, err := alike()
	if err != nil {
		return nil, err
	}
	if !same {
		names = append(names, wholeWorld)
	}
	levels := slices.Concat(source.Levels.Keys(), target.Levels.Keys())
	slices.Sort(levels)
	for _, level := range slices.Compact(levels) {
		same, err := alike(string(level))
		if err != nil {
			return nil, err
		}
		if !same {
			names = append(names, string(level))
		}
	}
	return names, nil
}

// shown returns the state of some levels or, given none, the rest, less what tells of the world's past.
func shown(w *world.World, source projection.Source, levels []string) (*events.State, error) {
	listing := records.Listing{Levels: levels, AllPlayers: len(levels) == 0}
	state, _, err := records.Show(w, source.Designs(), listing, records.Position{}, math.MaxInt)
	if err != nil {
		return nil, err
	}
	if len(levels) > 0 {
		state = &events.State{Levels: state.Levels}
	}
	state.Seq = 0
	state.Epoch = 0
	state.RealTime = nil
	for _, level := range state.Levels {
		level.ResetAreas = nil
	}
	return state, nil
}

// isSetUpAlike reports whether two worlds have the same rules and design, and so should come to the same.
func isSetUpAlike(a, b *world.World) bool {
	return proto.Equal(a.Rules.Given, b.Rules.Given) && a.Manifest.Hash() == b.Manifest.Hash()
}
