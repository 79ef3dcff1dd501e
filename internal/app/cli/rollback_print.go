package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
)

// mostChanges keeps the conflicts and the next step on the screen.
const mostChanges = 50

func (r *reversal) printPreview(preview *events.Rollback, picking []string) {
	picked := "the filter picks " + count(int(preview.Events), "event")
	if preview.Undoes != "" {
		picked, picking = "undoing rollback "+preview.Undoes, []string{preview.Undoes}
	}
	switch {
	case preview.ChangeCount > 0:
		r.printf("%s: with --apply, %s would change", picked, count(int(preview.ChangeCount), "thing"))
	case preview.ConflictCount > 0:
		r.printf("nothing to roll back: %s, and all that is left of them is in conflict", picked)
	case preview.Events > 0:
		r.printf("nothing to roll back: %s, and no effect of them is left to undo", picked)
	default:
		r.printf("nothing to roll back: %s", picked)
	}
	if r.printEntries(preview); preview.ChangeCount == 0 {
		return
	}
	if r.request.Force {
		picking = append(picking, "--force")
	}
	r.printf("to apply just this:")
	r.printf("  %s", r.line.again(*r.world, slices.Concat(picking, r.line.given("reason", "operator"), []string{"--plan", preview.Plan, "--apply"})...))
}

func (r *reversal) printApplied(done *events.Rollback) error {
	changed := done.ChangeCount
	for _, issue := range done.Receipt.GetIssues() {
		if r.warnf("%s: %s", *r.world, describeIssue(issue)); issue.Code == events.ChangedSincePreview {
			changed -= issue.Count
		}
	}
	if *r.asJSON {
		return r.printMessage(done)
	}
	what := "rolled back " + count(int(done.Events), "event")
	if done.Undoes != "" {
		what = "undid rollback " + done.Undoes
	}
	r.printf("%s: %s changed; %s is at seq %d", what, count(int(changed), "thing"), *r.world, done.Receipt.GetSeq())
	r.printEntries(done)
	r.printf("to reverse this:")
	r.printf("  coppice undo %s --world %s --apply", r.request.Id, *r.world)
	return nil
}

func (r *reversal) printEntries(answer *events.Rollback) {
	r.printSome(answer.Changes[:min(len(answer.Changes), mostChanges)], answer.ChangeCount)
	if answer.ConflictCount == 0 {
		return
	}
	fate := "left alone unless you give --force"
	if r.request.Force {
		fate = "overridden by --force"
	}
	r.printf("%s, %s:", count(int(answer.ConflictCount), "conflict"), fate)
	r.printSome(answer.Conflicts, answer.ConflictCount)
}

func (r *reversal) printSome(entries []*events.RollbackEntry, total uint64) {
	for _, e := range entries {
		what := strings.ReplaceAll(fmt.Sprintf("%s -> %s", e.Now, e.Becomes), "_", " ")
		if e.ToLevel != "" {
			what += ", back to " + e.ToLevel
		}
		if e.Seq != 0 {
			what = fmt.Sprintf("%s at seq %d", cmp.Or(e.Type, "another's change"), e.Seq)
		}
		if e.Player != "" {
			what += " by " + word(e.Player)
		}
		r.printf("  %s: %s", describeEntry(e), what)
	}
	if rest := total - uint64(len(entries)); rest > 0 {
		r.printf("  and %d more", rest)
	}
}

func describeEntry(e *events.RollbackEntry) string {
	switch {
	case e.OfPlayer != "":
		return "the record of player " + word(e.OfPlayer)
	case e.GameRecord != "":
		return "the world's game record " + word(e.GameRecord)
	case e.Collection != "":
		return word(e.Level) + " collection " + word(e.Collection) + "/" + word(e.Parameter)
	default:
		return describeThing(e.Level, e.Actor, e.Instance, e.Mesh)
	}
}
