package demo

import (
	"bufio"
	"context"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/codec"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func play(t *testing.T, o Options) string {
	t.Helper()
	var out strings.Builder
	o.Out = &out
	if err := Run(t.Context(), o); err != nil {
		t.Fatalf("%v, after:\n%s", err, &out)
	}
	return out.String()
}

var counted = regexp.MustCompile(`(\d+) (pine|oak|birch|bush|rock)`)

// told sums the counts in the stretch of the story that pattern captures.
func told(t *testing.T, story, pattern string) (sum int) {
	t.Helper()
	stretch := regexp.MustCompile(pattern).FindStringSubmatch(story)
	if stretch == nil {
		t.Fatalf("no %q in:\n%s", pattern, story)
	}
	for _, count := range counted.FindAllStringSubmatch(stretch[1], -1) {
		n, _ := strconv.Atoi(count[1])
		sum += n
	}
	return sum
}

func TestAllThatWasFelledIsAccountedFor(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	story := play(t, Options{Seed: 1})
	t.Log("\n" + story)

	felled, held := told(t, story, `players clear (.*)`), told(t, story, `kept out (.*), and its`)
	morning, later := told(t, story, `Morning(.*)`), told(t, story, `Day four(.*)`)
	if held == 0 || morning == 0 || later == 0 || felled != held+morning+later+told(t, story, `outside it: (.*)`) {
		t.Error("the story's numbers don't add up")
	}
	if !regexp.MustCompile(`outside it: (nothing|\d+ rocks?)\.`).MatchString(story) {
		t.Error("something other than rocks failed to regrow outside the base")
	}
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestTheQuestEndsAsItsAreasAndTriggersSay(t *testing.T) {
	story := play(t, Options{Seed: 1})
	for _, want := range []string{
		"Back on the next visit: the skeleton and the ghoul. Still dead: the lich.",
		"The first crossing fires, and the second gets already_triggered. Saved: a checkpoint at Old Bridge.",
		"breaks the gate, puts up the bed, the house and the tent,",
		"New Game Plus opens with the bed, the house and the gate.",
	} {
		if !strings.Contains(story, want) {
			t.Errorf("no %q in:\n%s", want, story)
		}
	}
}

func TestSupportCatchesTheVandal(t *testing.T) {
	story := play(t, Options{Seed: 1})
	if planted := told(t, story, `plant (.*), and save`); strings.Contains(story, vandal) || told(t, story, `would restore (.*)`) < planted {
		t.Errorf("the vandal is named, or the orchard is missing, in:\n%s", story)
	}
}

func TestASeedTellsOneStoryAlsoInAUsedFolder(t *testing.T) {
	o := Options{Seed: 7, Data: t.TempDir()}
	if first, second := play(t, o), play(t, o); first != second {
		t.Errorf("first:\n%s\nsecond:\n%s", first, second)
	}
}

func TestKeepServesTheWorldUntilCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	printed, out := io.Pipe()
	ended := make(chan error)
	go func() {
		err := Run(ctx, Options{Out: out, Keep: true})
		out.CloseWithError(err)
		ended <- err
	}()
	var url string
	for lines := bufio.NewScanner(printed); lines.Scan() && !strings.Contains(lines.Text(), "curl"); {
		if _, address, ok := strings.Cut(lines.Text(), "COPPICE_NATS="); ok {
			url = address
		}
	}
	if url == "" {
		t.Fatalf("no address was printed: %v", <-ended)
	}

	visitor, err := shard.Open(ctx, shard.Options{URL: url, World: "demo", Shard: "visitor"})
	if err != nil {
		t.Fatal(err)
	}
	if state, err := visitor.Load(ctx, forestLevel); err != nil || len(state.Levels[0].Components) == 0 {
		t.Errorf("Load = %v, %v; want the demo's changes", state, err)
	}
	log := servicetest.Log(t, servicetest.Connect(t, url), "demo", 0)
	raid := slices.IndexFunc(log, func(e *events.Event) bool { return e.Player == vandal })
	began, raided, visited := log[0].Time.AsTime(), log[raid].Time.AsTime(), log[len(log)-1].Time.AsTime()
	if raided.Sub(began) < 48*time.Hour || visited.Sub(raided) < 8*time.Hour || visited.After(time.Now()) {
		t.Errorf("the world began at %v, was raided at %v and visited at %v", began, raided, visited)
	}
	if err := visitor.Close(ctx); err != nil {
		t.Error(err)
	}
	cancel()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

func TestEverySeedGrowsAMixedForest(t *testing.T) {
	for seed := range uint64(20) {
		forest := growForest(rand.New(rand.NewPCG(seed, 0)))
		if err := forest.Check(); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if n := codec.CountInstances(forest); n < 3000 {
			t.Errorf("seed %d grows only %d instances", seed, n)
		}
		for _, component := range forest.Actors[0].Components {
			if len(component.Instances) == 0 {
				t.Errorf("seed %d grows no %s", seed, component.Name)
			}
		}
	}
}
