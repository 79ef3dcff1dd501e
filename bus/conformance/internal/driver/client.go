package main

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/bus/conformance/internal/word"
	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

var errBufferFull = errors.New("the buffer is full")

// noWait has ended already, so that a call which finds the buffer full fails, and doesn't block.
var noWait = func() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	cancel(errBufferFull)
	return ctx
}()

// settings is all that open is given.
type settings struct {
	shard.Options
	login []nats.Option
	run   *events.ShardStarted
}

func parseSettings(words []string) settings {
	given := map[string]string{}
	for _, option := range words {
		name, value, _ := strings.Cut(option, "=")
		given[name] = value
	}
	number := func(name string) int {
		if given[name] == "" {
			return 0
		}
		n, err := strconv.Atoi(given[name])
		must(err)
		return n
	}
	if given["space"] != "" {
		fault("bus/shard converts no axes")
	}
	s := settings{
		Options: shard.Options{
			URL:         given["url"],
			World:       given["world"],
			Shard:       given["shard"],
			Design:      given["design"],
			Outbox:      given["outbox"],
			Settle:      number("settle") == 1,
			BufferBytes: number("buffer"),
			FollowMoves: true,
		},
		run: &events.ShardStarted{Dedicated: true},
	}
	if lease := number("lease"); lease > 0 {
		s.run.Lease = float64(lease)
	}
	if given["user"] != "" {
		s.login = append(s.login, nats.UserInfo(given["user"], given["secret"]))
	}
	if given["ca"] != "" {
		s.login = append(s.login, nats.RootCAs(given["ca"]))
	}
	return s
}

func (g *game) open(args *arguments) {
	call := args.word()
	s := parseSettings(args.rest)
	g.name = s.Shard
	s.OnError = func(err error) { g.post(func() { g.fail(word.None, err) }) }
	g.waiting.Go(func() {
		err := g.runClient(call, s)
		if err != nil {
			g.post(func() { g.fail(call, err) })
		}
	})
}

// runClient opens a client, and keeps it until it is dropped. It returns an error only if the run doesn't start.
func (g *game) runClient(call string, s settings) error {
	conn, err := bus.Connect(s.URL, s.login...)
	if err != nil {
		return err
	}
	defer conn.Close()
	s.Conn = conn
	client, err := shard.Open(g.life, s.Options)
	if err != nil {
		return err
	}
	defer client.Close(noWait) //nolint:errcheck // A drop gives up on what is buffered.
	if err := client.Start(g.life, s.run); err != nil {
		return err
	}
	g.post(func() {
		g.client = client
		g.conclude(call, nil, nil)
	})
	g.watch(client)
	<-g.life.Done()
	return nil
}

func (g *game) watch(client *shard.Client) {
	for update, err := range client.Stream(g.life) {
		switch {
		case err == nil:
			g.post(func() { g.apply(update) })
		case !errors.Is(err, shard.ErrClosed):
			g.post(func() { g.fail(word.None, err) })
		}
	}
}

func (g *game) send(args *arguments) {
	call := args.word()
	batch := message(args, new(events.Batch))
	if err := g.submit(call, batch, nil); err != nil {
		g.fail(call, err)
	}
}

// submit buffers a call's events. ifLeftOut, unless it is nil, runs in a tick if they are refused or meet an issue.
func (g *game) submit(call string, batch *events.Batch, ifLeftOut func()) error {
	if call == word.None && ifLeftOut == nil && !batch.Atomic {
		return g.client.Send(noWait, batch.Events...)
	}
	submit := g.client.Submit
	if batch.Atomic {
		submit = g.client.SubmitAtomic
	}
	pending, err := submit(noWait, batch.Events...)
	if err != nil {
		return err
	}
	g.await(call, func() (proto.Message, error) {
		receipt, err := pending.Wait(g.life)
		if ifLeftOut != nil && (err != nil || len(receipt.Issues) > 0) {
			g.post(ifLeftOut)
		}
		return receipt, err
	})
	return nil
}

// play is an event for something that has happened in the game already, and so must be sent.
type play struct {
	call      string
	event     *events.Event
	ifLeftOut func()
}

func (g *game) report(p play) {
	g.unsent = append(g.unsent, p)
	g.sendUnsent()
}

func (g *game) sendUnsent() {
	for len(g.unsent) > 0 {
		p := g.unsent[0]
		err := g.submit(p.call, &events.Batch{Events: []*events.Event{p.event}}, p.ifLeftOut)
		if errors.Is(err, errBufferFull) {
			return
		}
		g.unsent = g.unsent[1:]
		if err != nil {
			g.fail(p.call, err)
		}
	}
}

func (g *game) flush(args *arguments) {
	g.await(args.word(), func() (proto.Message, error) { return nil, g.client.Flush(g.life) })
}

func (g *game) close(args *arguments) {
	g.await(args.word(), func() (proto.Message, error) { return nil, g.client.Close(g.life) })
}

func (g *game) state(args *arguments) {
	call := args.word()
	request := message(args, new(events.StateRequest))
	g.await(call, func() (proto.Message, error) { return g.client.State(g.life, request) })
}

func (g *game) push(args *arguments) {
	call := args.word()
	level := args.word()
	design := message(args, new(events.Design))
	g.await(call, func() (proto.Message, error) {
		manifest, err := g.client.PushDesign(g.life, level, design)
		return &events.Receipt{Design: manifest}, err
	})
}

func (g *game) bind(args *arguments) {
	call := args.word()
	manifest := args.word()
	g.await(call, func() (proto.Message, error) { return nil, g.client.Bind(g.life, manifest) })
}
