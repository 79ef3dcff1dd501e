package shard

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// ErrReload ends a watch when events alone can no longer keep a loaded state
// true: the world has a new epoch, design or rules, or support has dropped
// records of a watched level. Load again, and watch from there.
var ErrReload = errors.New("the world's state was replaced; load it again")

// watchSeconds is how long the service may hold a read that has nothing to tell.
const watchSeconds = 20

// Watch yields what happened after a loaded state, to its levels and to the
// whole world: every event once and in order, through restarts and reconnects,
// the shard's own among them. It keeps no backlog, so a slow loop only lags.
//
// The sequence ends only with an error: [ErrReload], a *[PutOutError],
// [ErrClosed], that of ctx, or a refusal. Events just before an ErrReload may be
// left out, as the next load covers them.
//
// Watch reads only the state's seq, epoch, design and level names, and does so
// before it returns. To watch every level, give a state that lists none.
func (c *Client) Watch(ctx context.Context, from *events.State) iter.Seq2[*events.Event, error] {
	seq, epoch, design := from.GetSeq(), from.GetEpoch(), from.GetDesign()
	var levels []string
	for _, level := range from.GetLevels() {
		levels = append(levels, level.Level)
	}
	return func(yield func(*events.Event, error) bool) {
		ctx, cancel := c.whileOpen(ctx)
		defer cancel()
		for request := (&events.ReadRequest{After: seq, Levels: levels, Wait: watchSeconds}); ; {
			history, err := c.service.Read(ctx, c.options.World, request)
			if err == nil && (history.Epoch != epoch || history.Design != design || outdates(history, request.After)) {
				// A shard that was put out must not be told to load, which would enter again.
				err = cmp.Or(c.checkStillIn(ctx, levels, request.After, history.Seq), ErrReload)
			}
			if client.HasCode(err, events.TooOld) { // What it has missed is trimmed.
				err = ErrReload
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for _, event := range history.Events {
				if err := c.putOutBy(event, levels); err != nil {
					yield(nil, err)
					return
				}
				if !yield(event, nil) {
					return
				}
			}
			request.After = history.Through
		}
	}
}

// outdates reports whether history changes records without naming each, or has
// run back, as after a restore from a backup. A build does neither: each of its
// resets is an event of its own, ahead of level_built.
func outdates(history *events.History, after uint64) bool {
	return history.Seq < after || slices.ContainsFunc(history.Events, func(event *events.Event) bool {
		return kinds.Of(event).Reloads
	})
}
