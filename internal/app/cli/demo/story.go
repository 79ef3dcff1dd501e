package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
)

// chapters are played in this order, each on what the earlier ones left.
var chapters = []func(*story, context.Context) error{
	(*story).arrive,
	(*story).fell,
	(*story).settle,
	(*story).sleep,
	(*story).raid,
	(*story).beginQuest,
	(*story).dungeon,
	(*story).bridge,
	(*story).house,
}

const betweenChapters = 10 * time.Minute

// story is what the chapters share.
type story struct {
	out    io.Writer
	random *rand.Rand
	conn   *nats.Conn
	days   *calendar
	world  string
	forest *events.Design
	games  []*game
	// hero plays the quest.
	hero *game
}

// tell plays every chapter against the service at url, and returns the name of the forest's world.
func tell(ctx context.Context, url string, days *calendar, o Options) (world string, err error) {
	conn, err := bus.Connect(url)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	s := &story{out: o.Out, random: rand.New(rand.NewPCG(o.Seed, 0)), conn: conn, days: days}
	if s.world, err = unusedWorld(ctx, conn); err != nil {
		return "", err
	}
	defer func() {
		for _, g := range append(s.games, s.hero) {
			if g != nil {
				err = errors.Join(err, g.client.Close(ctx))
			}
		}
	}()
	for _, chapter := range chapters {
		if err := chapter(s, ctx); err != nil {
			return "", err
		}
		days.pass(betweenChapters)
	}
	return s.world, nil
}

// unusedWorld keeps the demo off the worlds that a data folder already holds.
func unusedWorld(ctx context.Context, conn *nats.Conn) (string, error) {
	list, err := (&client.Client{Conn: conn}).Worlds(ctx, new(events.WorldsRequest))
	if err != nil {
		return "", err
	}
	name := "demo"
	used := func(w *events.WorldInfo) bool { return w.World == name || w.World == name+questSuffix }
	for n := 2; slices.ContainsFunc(list.Worlds, used); n++ {
		name = fmt.Sprintf("demo-%d", n)
	}
	return name, nil
}

// say tells a line of the story under a heading, which may be empty to go on under the last.
func (s *story) say(heading, format string, args ...any) {
	fmt.Fprintf(s.out, "%-10s%s\n", heading, fmt.Sprintf(format, args...))
}

// catchUp lets every shard hear the log through seq, and returns what the first one heard.
func (s *story) catchUp(ctx context.Context, seq uint64) (heard []*events.Event, err error) {
	for _, g := range slices.Backward(s.games) {
		if heard, err = g.catchUp(ctx, seq); err != nil {
			return nil, err
		}
	}
	return heard, nil
}

// save has the first shard save a slot, and every shard catch up with it.
func (s *story) save(ctx context.Context, slot string) (heard []*events.Event, err error) {
	receipt, err := s.games[0].client.Write(ctx, &events.Event{Body: &events.Event_SlotSaved{SlotSaved: &events.SlotSaved{Slot: slot}}})
	if err != nil {
		return nil, err
	}
	return s.catchUp(ctx, receipt.Seq)
}

// tally counts instances by component.
type tally map[string]int

// String gives, for example, "12 pines, 1 oak and 3 bushes".
func (t tally) String() string {
	var counts []string
	for _, kind := range flora {
		switch n := t[kind.component]; {
		case n == 1:
			counts = append(counts, "1 "+kind.singular)
		case n > 1:
			counts = append(counts, fmt.Sprintf("%d %s", n, strings.ToLower(kind.component)))
		}
	}
	return listed(counts)
}

// listed joins phrases as a sentence does.
func listed(phrases []string) string {
	switch last := len(phrases) - 1; last {
	case -1:
		return "nothing"
	case 0:
		return phrases[0]
	default:
		return strings.Join(phrases[:last], ", ") + " and " + phrases[last]
	}
}
