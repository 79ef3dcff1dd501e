package shard_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/long"
)

// planted returns the number of each plant in the log, in order.
func (w *world) planted() (numbers []int) {
	for _, event := range w.history(0) {
		if added := event.GetInstanceAdded(); added != nil {
			numbers = append(numbers, int(added.At[0])/100)
		}
	}
	return numbers
}

// abandon leaves events in an outbox, as a client does that is closed during an outage.
func (w *world) abandon(dir string, list ...*events.Event) {
	c, err := shard.Open(w.t.Context(), shard.Options{URL: w.url, World: w.name, Shard: "a", Outbox: dir})
	check(w.t, err)
	check(w.t, c.Start(w.t.Context(), nil))
	w.stop()
	for _, event := range list {
		check(w.t, c.Send(w.t.Context(), event))
	}
	ended, cancel := context.WithCancel(w.t.Context())
	cancel()
	if c.Close(ended) == nil {
		w.t.Fatalf("the client closed as if all had been stored")
	}
	w.start()
}

func TestATornOutboxSendsItsWholeCalls(t *testing.T) {
	w := newForest(t, 0)
	dir := t.TempDir()
	w.abandon(dir, plant(1), wipe(), plant(2), plant(3))
	file, err := os.OpenFile(filepath.Join(dir, "events"), os.O_WRONLY|os.O_APPEND, 0)
	check(t, err)
	_, err = file.WriteString("\x01\x02\x03\x04\x40\x00\x00\x00c\x00\x00\x00\x00half of a call")
	check(t, err)
	check(t, file.Close())

	for range 2 {
		check(t, w.open(shard.Options{Shard: "a", Outbox: dir}).Close(t.Context()))
	}
	if got := fmt.Sprint(w.planted()); got != "[1 2 3]" {
		t.Fatalf("planted %s", got)
	}
}

func TestWhatIsLeftInAnOutboxMeetsTheFences(t *testing.T) {
	w := newForest(t, 0)
	dir := t.TempDir()
	w.abandon(dir, plant(1))
	w.write(wipe())
	c := w.open(shard.Options{Shard: "a", Outbox: dir})
	wantCode(t, c.Flush(t.Context()), events.StaleEpoch)
	check(t, c.Send(t.Context(), plant(2)))
	check(t, c.Flush(t.Context()))
	if got := fmt.Sprint(w.planted()); got != "[2]" {
		t.Fatalf("planted %s", got)
	}
}

const (
	// gameVariable holds the arguments of the process that gets killed.
	gameVariable = "COPPICE_TEST_GAME"
	gameFormat   = "%q %q %q %d"
	// plantsPerRun is more than any run gets to send.
	plantsPerRun = 1_000_000
)

// playUntilKilled plants without end, and prints each number once it is buffered.
func playUntilKilled(t *testing.T, arguments string) {
	options := shard.Options{Shard: "a", BufferBytes: 2 << 10}
	var first int
	_, err := fmt.Sscanf(arguments, gameFormat, &options.URL, &options.World, &options.Outbox, &first)
	check(t, err)
	c, err := shard.Open(t.Context(), options)
	check(t, err)
	check(t, c.Start(t.Context(), nil))
	for n := first; ; n++ {
		check(t, c.Send(t.Context(), plant(n)))
		_, err := fmt.Fprintln(os.Stdout, n)
		check(t, err)
	}
}

func TestAKilledGameLosesNothingAndDoublesNothing(t *testing.T) {
	if arguments := os.Getenv(gameVariable); arguments != "" {
		playUntilKilled(t, arguments)
	}
	long.Test(t)
	w := newForest(t, 0)
	dir := t.TempDir()
	random := rand.New(rand.NewPCG(1, 1))
	var buffered []int
	for run := range 8 {
		game := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		arguments := fmt.Sprintf(gameFormat, w.url, w.name, dir, run*plantsPerRun)
		game.Env = append(os.Environ(), gameVariable+"="+arguments)
		out, err := game.StdoutPipe()
		check(t, err)
		check(t, game.Start())
		killAt := len(buffered) + 1 + random.IntN(400)
		for lines := bufio.NewScanner(out); lines.Scan(); {
			n, err := strconv.Atoi(lines.Text())
			check(t, err)
			buffered = append(buffered, n)
			if len(buffered) == killAt {
				check(t, game.Process.Kill())
			}
		}
		_ = game.Wait() // It was killed.
	}
	w.open(shard.Options{Shard: "a", Outbox: dir})

	stored := map[int]bool{}
	previous := -1
	for _, n := range w.planted() {
		if n <= previous {
			t.Fatalf("plant %d is stored after %d", n, previous)
		}
		previous = n
		stored[n] = true
	}
	for _, n := range buffered {
		if !stored[n] {
			t.Fatalf("plant %d was buffered, and is lost", n)
		}
	}
}
