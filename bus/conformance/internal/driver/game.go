package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/bus/conformance/internal/word"
	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

// game belongs to the goroutine that reads the commands. The others reach it through post.
type game struct {
	out    io.Writer
	name   string
	client *shard.Client

	// life ends when the client is dropped, and with it all of waiting.
	life    context.Context
	end     context.CancelFunc
	waiting *sync.WaitGroup
	// posted has no buffer, so that the watch runs no further ahead of the game than one update.
	posted chan func()

	levels  map[string]*level
	prefabs map[string][]*events.Component
	// unsent are the game's own events that have found the buffer full, oldest first.
	unsent []play
	// touched counts the client's calls to the lists during this command.
	touched int
}

func newGame(out io.Writer) *game {
	life, end := context.WithCancel(context.Background())
	return &game{
		out:     out,
		life:    life,
		end:     end,
		waiting: new(sync.WaitGroup),
		posted:  make(chan func()),
		levels:  map[string]*level{},
		prefabs: map[string][]*events.Component{},
	}
}

func (g *game) hello(*arguments) { g.note("speaks", "nats") }

func (g *game) drop(*arguments) {
	g.end()
	g.waiting.Wait()
	*g = *newGame(g.out)
}

func (g *game) tick(args *arguments) {
	deadline := time.Now().Add(time.Duration(args.number()) * time.Microsecond)
	g.sendUnsent()
	for g.runPosted() && time.Now().Before(deadline) {
		runtime.Gosched() // The watch may have its next update at hand.
	}
	for _, l := range g.levels {
		l.refreshActors()
	}
}

func (g *game) runPosted() bool {
	select {
	case work := <-g.posted:
		work()
		return true
	default:
		return false
	}
}

// post waits until a tick takes the work, or the client is dropped.
func (g *game) post(work func()) {
	select {
	case g.posted <- work:
	case <-g.life.Done():
	}
}

// await runs what may block on a goroutine, and notes its outcome in a later tick.
func (g *game) await(call string, outcome func() (proto.Message, error)) {
	g.waiting.Go(func() {
		result, err := outcome()
		g.post(func() { g.conclude(call, result, err) })
	})
}

func (g *game) conclude(call string, result proto.Message, err error) {
	switch {
	case err != nil:
		g.fail(call, err)
	case call != word.None:
		g.note("done", call, word.Of(result))
	}
}

func (g *game) fail(call string, err error) {
	refusal, _ := errors.AsType[*events.Error](err)
	index := word.None
	if refusal != nil && refusal.Index != nil {
		index = strconv.Itoa(int(refusal.GetIndex()))
	}
	issue := cmp.Or(refusal.GetIssue().GetCode(), word.None)
	g.note("failed", call, codeOf(err), index, issue, strings.ReplaceAll(err.Error(), "\n", " "))
}

func codeOf(err error) string {
	refusal, isRefusal := errors.AsType[*events.Error](err)
	_, isPutOut := errors.AsType[*shard.PutOutError](err)
	switch {
	case errors.Is(err, errBufferFull):
		return "BufferFull"
	case errors.Is(err, shard.ErrClosed):
		return "Closed"
	case isPutOut:
		return "PutOut"
	case isRefusal:
		return refusal.Code
	default:
		return "Failed"
	}
}

func (g *game) note(words ...string) { fmt.Fprintln(g.out, strings.Join(words, " ")) }

func (g *game) endAnswer() {
	if g.touched > 0 {
		g.note("touched", strconv.Itoa(g.touched))
		g.touched = 0
	}
	g.note("ok")
}
