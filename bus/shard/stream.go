package shard

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/streaming"
)

// Update is one step of [Client.Stream]. It has one of its fields.
type Update struct {
	// State is that of the levels which it lists: the shard has entered them, or must load them again. Restore those
	// levels, and no others.
	State *events.State
	// Event happened to the whole world, or to a level after its last State.
	Event *events.Event
	// Lost are levels that the shard is out of without having left: by a takeover, an eviction, a new run under its
	// name, or an update that renamed them. Stop play there.
	Lost []string
}

// Stream is one watch for all the levels that the shard is in, as they come and go. The game only sends level_entered
// and level_left. Stream yields each entered level's state and then its events, and the world's events once. When a
// load, a restore or an update outdates some levels, it yields their states again.
//
// It begins with the state of the levels that the shard is in already, so the world must exist: call [Client.Start]
// first. The sequence ends only with an error: [ErrClosed], that of ctx, or a refusal, which is StaleSession once
// another run has the shard's name.
func (c *Client) Stream(ctx context.Context) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		ctx, cancel := c.whileOpen(ctx)
		defer cancel()
		s := &stream{client: c, yield: yield, loaded: map[string]uint64{}, stale: map[string]bool{}}
		err := s.seat(ctx)
		for err == nil {
			err = s.step(ctx)
		}
		if !errors.Is(err, errStopped) {
			yield(Update{}, err)
		}
	}
}

var errStopped = errors.New("the loop has ended")

// stream is one run of [Client.Stream].
//
// A state is always that of the present, and so may be ahead of the events that are being read. The invariant is that
// a level's event is yielded if, and only if, the level's last state doesn't hold it and no further state is due.
type stream struct {
	client *Client
	yield  func(Update, error) bool
	// after is how far the log has been read, and epoch the world's when that was last done.
	after, epoch uint64
	// in is where the shard was at the later of after and seated.
	in     *streaming.Levels
	seated uint64
	// loaded has the seq of each level's last state, and stale the levels that are due another.
	loaded map[string]uint64
	stale  map[string]bool
}

func (s *stream) tell(update Update) error {
	if !s.yield(update, nil) {
		return errStopped
	}
	return nil
}

// seat begins at the present, with all of the shard's levels stale.
func (s *stream) seat(ctx context.Context) error {
	options := s.client.options
	var list events.ShardList
	err := s.client.service.Call(ctx, options.World, "shards", &events.ShardsRequest{Shard: options.Shard}, &list)
	if err != nil {
		return err
	}
	var levels []string
	if len(list.Shards) > 0 {
		levels = list.Shards[0].Levels
	}
	s.in = streaming.NewLevels(options.Shard, levels)
	s.after = list.Seq
	s.seated = list.Seq
	s.epoch = list.Epoch
	lost := slices.DeleteFunc(slices.Sorted(maps.Keys(s.loaded)), s.in.Has)
	clear(s.loaded)
	clear(s.stale)
	for _, level := range levels {
		s.stale[level] = true
	}
	if len(lost) == 0 {
		return nil
	}
	return s.tell(Update{Lost: lost})
}

// step loads what is stale, in one request, and then follows one page of history.
func (s *stream) step(ctx context.Context) error {
	if err := s.load(ctx); err != nil {
		return err
	}
	c := s.client
	session := c.presentRun().session
	request := &events.ReadRequest{
		After: s.after, Epoch: s.epoch, Shard: c.options.Shard, Session: session, Wait: watchSeconds,
	}
	history, err := c.service.Read(ctx, c.options.World, request)
	// What it has missed is trimmed, or the log has run back, as after a restore from a backup.
	if client.HasCode(err, events.TooOld) || client.HasCode(err, events.Invalid) {
		return s.seat(ctx)
	}
	if err != nil {
		return err
	}
	if history.Restored != nil {
		return s.seatAfter(ctx, history.Restored)
	}
	for _, event := range history.Events {
		if err := s.take(ctx, event); err != nil {
			return err
		}
	}
	s.after = history.Through
	s.epoch = history.Epoch
	return nil
}

// seatAfter begins anew after a restore, which may have put the shard in other levels. The levels' states cover their
// events, but the world's own are still to be told, from the world_restored on.
func (s *stream) seatAfter(ctx context.Context, mark *events.RestoreMark) error {
	after := min(s.after, mark.Seq-1)
	if err := s.seat(ctx); err != nil {
		return err
	}
	s.after = min(s.after, after)
	return nil
}

func (s *stream) load(ctx context.Context) error {
	if len(s.stale) == 0 {
		return nil
	}
	levels := slices.Sorted(maps.Keys(s.stale))
	state, err := s.client.state(ctx, levels...)
	if err != nil {
		return err
	}
	clear(s.stale)
	for _, level := range levels {
		s.loaded[level] = state.Seq
	}
	s.client.mu.Lock()
	s.client.epochs.reach(state.Epoch, levels...)
	s.client.mu.Unlock()
	return s.tell(Update{State: state})
}

func (s *stream) take(ctx context.Context, event *events.Event) error {
	if s.isNews(event) {
		if err := s.tell(Update{Event: event}); err != nil {
			return err
		}
	}
	if event.Seq <= s.seated {
		return nil
	}
	entered, left := s.in.Follow(event, event.Shard)
	for _, level := range left {
		delete(s.loaded, level)
		delete(s.stale, level)
	}
	for _, level := range entered {
		s.stale[level] = true
	}
	if s.client.reloadsOn(event) {
		for level, seq := range s.loaded {
			if seq < event.Seq && streaming.Outdates(event, level) {
				s.stale[level] = true
			}
		}
	}
	if len(left) > 0 && event.GetLevelLeft() == nil {
		if err := s.tell(Update{Lost: left}); err != nil {
			return err
		}
	}
	if event.GetShardStarted() != nil && event.Shard == s.client.options.Shard {
		return s.client.checkSession(ctx)
	}
	return nil
}

func (s *stream) isNews(event *events.Event) bool {
	return !event.ConcernsOneLevel() || s.lacks(event.Level, event.Seq) || s.lacks(kinds.ToLevel(event), event.Seq)
}

// lacks reports whether the game has a level, and will get no state of it that holds the event at seq.
func (s *stream) lacks(level string, seq uint64) bool {
	loaded, has := s.loaded[level]
	return has && loaded < seq && !s.stale[level]
}

// checkSession fails with StaleSession if another run has started under the shard's name since this one did.
func (c *Client) checkSession(ctx context.Context) error {
	// The start may be the client's own, whose receipt is still on its way.
	c.mu.Lock()
	last := c.lastBatch()
	c.mu.Unlock()
	if last != nil {
		if err := last.wait(ctx); err != nil {
			return err
		}
	}
	session := c.presentRun().session
	if session == nil {
		return nil
	}
	request := &events.RenewRequest{Shard: c.options.Shard, Session: session}
	return c.service.Call(ctx, c.options.World, "renew", request, new(events.Renewed))
}
