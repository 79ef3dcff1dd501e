package e2e

import (
	"regexp"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

func TestTheFaultSuiteCatchesPlantedBugs(t *testing.T) {
	onDisk := func(fault unix.Errno) func(*testing.T, edit) error {
		return func(t *testing.T, bug edit) error { return sweepDisk(t, buildVariant(t, bug), fault) }
	}
	underKills := func(t *testing.T, bug edit) error {
		return survive(t, buildVariant(t, append(slices.Clone(movableClock), bug)...), 1)
	}
	for _, bug := range []struct {
		name   string
		edit   edit
		run    func(*testing.T, edit) error
		caught string
	}{
		{
			"a receipt before the sync", edit{"server/sequencer/group_commit.go", "return <-done", "return nil"},
			onDisk(0), "is lost|after a lost one",
		},
		{
			"trust in a sync after one that failed", edit{"storage/store/store.go", "rewriteHeaders(db)", "error(nil)"},
			onDisk(unix.EIO), "is lost|is damaged",
		},
		{
			"no deduplication", edit{"server/sequencer/apply.go", "first != nil", "false"},
			underKills, "doubled",
		},
		{
			"writes that trust the clock", edit{"base/clock/clock.go", "if c.resistsLocked() {", "if false {"},
			underKills, "time is ahead",
		},
		{
			"retention that trusts the clock",
			edit{"server/verbs/retain.go", "now := k.confirmed.now()", "now, _ := k.clock.Source()"},
			underKills, "trimmed early",
		},
	} {
		t.Run(bug.name, func(t *testing.T) {
			t.Parallel()
			err := bug.run(t, bug.edit)
			if err == nil || !regexp.MustCompile(bug.caught).MatchString(err.Error()) {
				t.Fatalf("the suite says %v", err)
			}
			t.Log(err)
		})
	}
}
