package shard

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/wire/streaming"
)

// ErrReload ends a watch when events alone can no longer keep a loaded state
// true: the world has a new epoch, as after a restore, or a watched level has a new
// design or new rules, or support has dropped records of one. Load again, and watch from there.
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
		design := design // The sequence may be run again.
		for request := (&events.ReadRequest{After: seq, Epoch: epoch, Levels: levels, Wait: watchSeconds}); ; {
			history, err := c.service.Read(ctx, c.options.World, request)
			design = designAfter(history, design)
			if err == nil && history.Restored != nil { // The log no longer tells who was put out since seq.
				err = ErrReload
			}
			if err == nil && (history.Epoch != epoch || c.outdates(history, request, design)) {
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

// designAfter returns the world's manifest after a page of history, given that before it.
func designAfter(history *events.History, design string) string {
	for _, event := range history.GetEvents() {
		design = cmp.Or(event.GetDesignSet().GetManifest(), design)
	}
	return design
}

// outdates reports whether history changes watched records without naming each, or
// is another than the watch has followed, as after a restore from a backup. A build
// does neither: each of its resets is an event of its own, ahead of level_built.
func (c *Client) outdates(history *events.History, request *events.ReadRequest, design string) bool {
	if history.Seq < request.After || history.Through == history.Seq && history.Design != design {
		return true
	}
	return slices.ContainsFunc(history.Events, func(event *events.Event) bool {
		if !c.reloadsOn(event) {
			return false
		}
		if len(request.Levels) == 0 || c.isFencedBy(event) {
			return true
		}
		return slices.ContainsFunc(request.Levels, func(level string) bool { return streaming.Outdates(event, level) })
	})
}

// isFencedBy reports whether an update may leave a pinned client behind, which its next load will tell it.
func (c *Client) isFencedBy(event *events.Event) bool {
	manifest := event.GetDesignSet().GetManifest()
	return c.options.Design != "" && manifest != "" && manifest != c.options.Design && event.Shard != c.options.Shard
}
