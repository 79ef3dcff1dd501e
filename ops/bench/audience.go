package main

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// audience is watchers that each have a connection of their own, and read until they are dismissed.
type audience struct {
	service *coppice
	ctx     context.Context
	cancel  context.CancelFunc
	group   *errgroup.Group
	seated  int
}

func (c *coppice) newAudience() *audience {
	ctx, cancel := context.WithCancel(c.ctx)
	group, ctx := errgroup.WithContext(ctx)
	return &audience{service: c, ctx: ctx, cancel: cancel, group: group}
}

// seat adds a watcher, which hears of a level from now on.
func (a *audience) seat(world, level string, hear func(*events.Event)) error {
	a.seated++
	conn, err := a.service.connection(fmt.Sprint("watcher-", a.seated))
	if err != nil {
		return err
	}
	seq, err := a.service.seq(world)
	if err != nil {
		return err
	}
	request := &events.ReadRequest{After: seq, Levels: []string{level}}
	a.group.Go(func() error {
		return newSender(conn, codec.Protobuf).watch(a.ctx, world, request, hear, func() bool { return false })
	})
	return nil
}

// dismiss ends the watches, and returns the failure of any that ended sooner.
func (a *audience) dismiss() error {
	a.cancel()
	if err := a.group.Wait(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}
