package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
)

// mostChanges keeps the conflicts and the next step on the screen.
const mostChanges = 50

func (r *reversal) printPreview(preview *events.Rollback, picking []string) error {
	r.printWarnings(preview)
	if *r.asJSON {
		return r.printMessage(preview)
	}
	picked, nothing := "the filter picks "+count(int(preview.Events), "event"), "nothing to roll back"
	switch {
	case preview.Undoes != "":
		picked = "undoing repair " + preview.Undoes
		picking = []string{preview.Undoes}
	case r.isCopy:
		picked = "copying from " + r.moment
		nothing = "nothing to copy"
	case r.moment != "":
		picked = "reverting to " + r.moment
		nothing = "nothing to revert"
	}
	switch {
	case preview.ChangeCount > 0:
		r.printf("%s: with --apply, %s would change", picked, count(int(preview.ChangeCount), "thing"))
	case r.moment != "" && preview.ConflictCount > 0:
		r.printf("%s: all that differs from %s is in conflict", nothing, r.moment)
	case r.moment != "":
		r.printf("%s: the part is as it was at %s", nothing, r.moment)
	case preview.ConflictCount > 0:
		r.printf("%s: %s, and all that is left of them is in conflict", nothing, picked)
	case preview.Events > 0:
		r.printf("%s: %s, and no effect of them is left to undo", nothing, picked)
	default:
		r.printf("%s: %s", nothing, picked)
	}
	r.printEntries(preview)
	if preview.ChangeCount == 0 || r.isOfSeveral() {
		return nil
	}
	if r.force {
		picking = append(picking, "--force")
	}
	args := slices.Concat(picking, r.line.given("reason", "operator"), []string{"--plan", preview.Plan, "--apply"})
	r.printf("to apply just this:")
	r.printf("  %s", r.line.again(*r.world, args...))
	return nil
}

// isOfSeveral reports whether the world is one of several, whose next step is printed once for all.
func (r *reversal) isOfSeveral() bool { return r.console.world != "" }

func (r *reversal) printWarnings(answer *events.Rollback) { r.warnOfFilter(answer.Warnings) }

func (r *reversal) printApplied(done *events.Rollback) error {
	r.printWarnings(done)
	changed := undo.Applied(done)
	for _, issue := range done.Receipt.GetIssues() {
		r.warnf("%s: %s", *r.world, describeIssue(issue))
	}
	if *r.asJSON {
		return r.printMessage(done)
	}
	if changed == 0 {
		r.printf("nothing has changed, and no repair is logged")
		return nil
	}
	what := "rolled back " + count(int(done.Events), "event")
	switch {
	case done.Undoes != "":
		what = "undid repair " + done.Undoes
	case r.isCopy:
		what = "copied from " + r.moment
	case r.moment != "":
		what = "reverted to " + r.moment
	}
	r.printf("%s: %s changed; %s is at seq %d", what, count(int(changed), "thing"), *r.world, done.Receipt.GetSeq())
	if changed < done.ChangeCount {
		r.printf("the plan was this, of which the things in the warning are left as they were:")
	}
	r.printEntries(done)
	if r.isOfSeveral() {
		return nil
	}
	r.printf("to reverse this:")
	r.printf("  coppice undo %s --world %s --apply", done.Id, *r.world)
	return nil
}

func (r *reversal) printEntries(answer *events.Rollback) {
	r.printSome(answer.Changes[:min(len(answer.Changes), mostChanges)], answer.ChangeCount, r.describeChange)
	if answer.ConflictCount == 0 {
		return
	}
	fate := "left alone unless you give --force"
	if r.force {
		fate = "overridden by --force"
	}
	if !slices.ContainsFunc(answer.Conflicts, func(e *events.RollbackEntry) bool { return !e.Stays }) {
		fate = "left alone"
	}
	r.printf("%s, %s:", count(int(answer.ConflictCount), "conflict"), fate)
	changing := map[string]bool{}
	for _, e := range answer.Changes {
		changing[describeEntry(e)] = true
	}
	r.printSome(answer.Conflicts, answer.ConflictCount, func(e *events.RollbackEntry) string {
		return describeConflict(e, changing[describeEntry(e)])
	})
}

func (r *reversal) printSome(entries []*events.RollbackEntry, total uint64, describe func(*events.RollbackEntry) string) {
	for _, e := range entries {
		r.printf("  %s", describe(e))
	}
	if rest := total - uint64(len(entries)); rest > 0 {
		r.printf("  and %d more", rest)
	}
}

func (r *reversal) describeChange(e *events.RollbackEntry) string {
	var parts []string
	for _, v := range e.Values {
		parts = append(parts, fmt.Sprintf("%s %s -> %s", valueName(v), shownValue(v, v.Now), shownValue(v, v.Becomes)))
	}
	if len(parts) == 0 || e.Becomes == events.Standing_as_designed {
		parts = slices.Insert(parts, 0, strings.ReplaceAll(fmt.Sprintf("%s -> %s", e.Now, e.Becomes), "_", " "))
	}
	switch {
	case e.ToLevel == "":
	case r.isCopy:
		parts = append(parts, "to "+word(e.ToLevel))
	default:
		parts = append(parts, "back to "+word(e.ToLevel))
	}
	what := describeEntry(e) + ": " + strings.Join(parts, ", ")
	if e.Why != "" {
		what += " (" + e.Why + ")"
	}
	return what
}

// describeConflict gives the named values that are left alone. If others of the thing change, it gives all that are.
func describeConflict(e *events.RollbackEntry, changesToo bool) string {
	what := []string{describeEntry(e)}
	for _, v := range e.Values {
		if v.Field != "values" && !changesToo {
			continue
		}
		what = append(what, fmt.Sprintf("%s %s (was %s)", valueName(v), shownValue(v, v.Now), shownValue(v, v.Becomes)))
	}
	var causes []string
	if e.Why != "" {
		causes = append(causes, e.Why)
	}
	if e.Seq != 0 {
		cause := fmt.Sprintf("%s at seq %d", cmp.Or(e.Type, "another's change"), e.Seq)
		switch {
		case e.Player != "":
			cause += " by " + word(e.Player)
		case e.Shard != "":
			cause += " from " + word(e.Shard)
		}
		causes = append(causes, cause)
	}
	if e.Stays {
		causes = append(causes, "--force leaves it alone too")
	}
	return strings.Join(what, ", ") + ": " + strings.Join(causes, "; ")
}

func valueName(v *events.ValueChange) string {
	switch {
	case v.Field == "values":
		return word(v.Name)
	case v.Name != "":
		return v.Field + "." + word(v.Name)
	default:
		return v.Field
	}
}

// shownValue takes one side of a change.
func shownValue(v *events.ValueChange, side *structpb.Value) string {
	const longest = 120
	if side == nil && v.Field == "values" {
		return "none"
	}
	if side == nil {
		return "unset"
	}
	text, _ := json.Marshal(side.AsInterface()) // It came as JSON.
	if runes := []rune(string(text)); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return string(text)
}

func describeEntry(e *events.RollbackEntry) string {
	switch {
	case e.OfPlayer != "":
		return "the record of player " + word(e.OfPlayer)
	case e.GameRecord != "":
		return "the world's game record " + word(e.GameRecord)
	case e.Area != "":
		return word(e.Level) + " area " + word(e.Area)
	case e.Trigger != "":
		return word(e.Level) + " trigger " + word(e.Trigger)
	case e.Component != "":
		return word(e.Level) + " component " + word(e.Actor) + "/" + word(e.Component)
	case e.Collection != "":
		return word(e.Level) + " collection " + word(e.Collection) + "/" + word(e.Parameter)
	default:
		return describeThing(e.Level, e.Actor, e.Instance, e.Mesh)
	}
}
