package e2e

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// plantedBug is an edit that only acts if the linker has set a variable, which its new text calls PLANTED.
// So all the bugs share one compilation.
type plantedBug struct {
	name   string
	edit   edit
	run    func(t *testing.T, ingest string) error
	caught string
}

func onDisk(fault unix.Errno) func(*testing.T, string) error {
	return func(t *testing.T, ingest string) error { return sweepDisk(t, ingest, fault) }
}

func underKills(t *testing.T, ingest string) error { return survive(t, ingest, 1) }

var plantedBugs = []plantedBug{
	{
		"a receipt before the sync",
		edit{"server/sequencer/group_commit.go", "return <-done", "if PLANTED { return nil }; return <-done"},
		onDisk(0), "is lost|after a lost one",
	},
	{
		"trust in a sync after one that failed",
		edit{"storage/store/store.go", "rewriteHeaders(db)", "func() error { if PLANTED { return nil }; return rewriteHeaders(db) }()"},
		onDisk(unix.EIO), "is lost|is damaged",
	},
	{
		"no deduplication", edit{"server/sequencer/apply.go", "first != nil", "first != nil && !PLANTED"},
		underKills, "doubled",
	},
	{
		"writes that trust the clock", edit{"base/clock/clock.go", "if c.resistsLocked() {", "if c.resistsLocked() && !PLANTED {"},
		underKills, "time is ahead",
	},
	{
		"retention that trusts the clock",
		edit{"server/verbs/retain.go", "now := k.confirmed.now()", "now := k.confirmed.now(); if PLANTED { now, _ = k.clock.Source() }"},
		underKills, "trimmed early",
	},
}

func TestTheFaultSuiteCatchesPlantedBugs(t *testing.T) {
	const endOfImports = "\"\n)\n"
	edits := slices.Clone(movableClock)
	for n, bug := range plantedBugs {
		planted := bug.edit
		planted.to = strings.ReplaceAll(planted.to, "PLANTED", fmt.Sprintf(`(planted%d != "")`, n))
		declared := edit{planted.source, endOfImports, fmt.Sprintf("\"\n); var planted%d string\n", n)}
		edits = append(edits, planted, declared)
	}
	overlay := overlayOf(t, edits...)
	for n, bug := range plantedBugs {
		ingest := linkVariant(t, overlay,
			fmt.Sprintf("-X github.com/coppice/coppice/internal/%s.planted%d=on", path.Dir(bug.edit.source), n))
		t.Run(bug.name, func(t *testing.T) {
			t.Parallel()
			err := bug.run(t, ingest)
			if err == nil || !regexp.MustCompile(bug.caught).MatchString(err.Error()) {
				t.Fatalf("the suite says %v", err)
			}
			t.Log(err)
		})
	}
}
