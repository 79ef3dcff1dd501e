// The driver stands in for a game that uses bus/shard. bus/conformance/README.md has its protocol.
//
// bus/shard has no Tick, and leaves actors to the game. So the driver waits for the client on goroutines, which hand
// their results to the next tick, and it asks the service for each actor that an event names.
package main

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/bus/conformance/internal/word"
)

const maxLineBytes = 64 << 20

var commands = map[string]func(*game, *arguments){
	"hello":  (*game).hello,
	"open":   (*game).open,
	"tick":   (*game).tick,
	"send":   (*game).send,
	"flush":  (*game).flush,
	"state":  (*game).state,
	"push":   (*game).push,
	"bind":   (*game).bind,
	"close":  (*game).close,
	"drop":   (*game).drop,
	"prefab": (*game).prefab,
	"enter":  (*game).enter,
	"leave":  (*game).leave,
	"remove": (*game).remove,
	"change": (*game).change,
	"add":    (*game).add,
	"clear":  (*game).clear,
	"sync":   (*game).sync,
	"act":    (*game).act,
	"list":   (*game).list,
	"key":    (*game).key,
	"actors": (*game).actors,
}

func main() {
	out := bufio.NewWriter(os.Stdout)
	g := newGame(out)
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, maxLineBytes)
	for lines.Scan() {
		args := &arguments{strings.Split(lines.Text(), " ")}
		name := args.word()
		command := commands[name]
		if command == nil {
			fault("no command is called %q", name)
		}
		command(g, args)
		g.endAnswer()
		must(out.Flush())
	}
	must(lines.Err())
	g.drop(nil)
}

// fault ends the driver, for a command that it can't follow.
func fault(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "driver: "+format+"\n", args...)
	os.Exit(1)
}

func must(err error) {
	if err != nil {
		fault("%v", err)
	}
}

// arguments are the words of a command that have yet to be read.
type arguments struct{ rest []string }

func (a *arguments) word() string {
	if len(a.rest) == 0 {
		fault("the command lacks a word")
	}
	first := a.rest[0]
	a.rest = a.rest[1:]
	return first
}

func (a *arguments) number() int {
	n, err := strconv.Atoi(a.word())
	must(err)
	return n
}

func message[M proto.Message](a *arguments, into M) M {
	must(word.Parse(a.word(), into))
	return into
}
