package simulation

import (
	"flag"
	"testing"

	"pgregory.net/rapid"

	"github.com/coppice/coppice/internal/wire/kinds"
)

// defaults give a run that is the same every time, and long enough to meet every kind. The command line beats them.
var defaults = map[string]string{"rapid.seed": "1", "rapid.checks": "100", "rapid.steps": "60", "rapid.nofailfile": "true"}

func TestMain(m *testing.M) {
	for name, value := range defaults {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func TestTheWholeVocabulary(t *testing.T) {
	seen := map[*kinds.Kind]int{}
	rapid.Check(t, func(run *rapid.T) {
		run.Repeat(start(t.Context(), run, seen).steps())
	})
	if t.Failed() || testing.Short() { // A short run has a fifth of the checks, and may miss a rare kind.
		return
	}
	for _, kind := range kinds.All {
		if kind == kinds.WorldRestored.Kind { // TestRestoresAmongAllElse has those.
			continue
		}
		if t.Logf("%6d %s", seen[kind], kind.Name); seen[kind] == 0 {
			t.Errorf("no run has %s; give it a phrase, or a theme with the events that it needs", kind.Name)
		}
	}
}
