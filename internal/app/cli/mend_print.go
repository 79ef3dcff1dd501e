package cli

import (
	"context"
	"fmt"
	"reflect"
	"strconv"

	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/query/inspect"
)

func (a *app) printMend(subject string, s mendSummary) {
	switch {
	case s.ChangesNothing():
		a.printf("nothing to mend: %s has these values already", subject)
	case s.Applied:
		a.printf("mended %s, at seq %d", subject, s.Seq)
	default:
		a.printf("with --apply, %s would change", subject)
	}
	for _, v := range s.Values {
		a.printf("  %s: %s -> %s", word(v.Name), describeMended(v.Before), describeMended(v.After))
	}
	if s.Before != nil {
		a.printState("- ", s.Before.Value)
		a.printState("+ ", s.After.Value)
	}
}

// describeMended quotes a text, so that "50" isn't taken for 50.
func describeMended(value any) string {
	switch v := value.(type) {
	case nil:
		return "none"
	case string:
		return strconv.Quote(v)
	case float64:
		return number(v)
	default:
		return fmt.Sprint(v)
	}
}

// warnOfMend gives a mend's issues, and points out a value that a game might no longer be able to read.
func (a *app) warnOfMend(mend inspect.Mend) {
	for _, issue := range mend.Warnings {
		a.warnf("%s", describeIssue(issue))
	}
	for _, v := range mend.Values {
		if v.Before != nil && v.After != nil && reflect.TypeOf(v.Before) != reflect.TypeOf(v.After) {
			a.warnf("%s changes its type, from %s to %s; --set is for numbers and booleans, and --set-text for texts",
				word(v.Name), describeMended(v.Before), describeMended(v.After))
		}
	}
}

// warnOfMends warns if a slot that is taken as a moment has mends, since those are at no moment of the log (V8).
func (a *app) warnOfMends(ctx context.Context, c *client.Client, world, name string) {
	list, err := c.Slots(ctx, world)
	if err != nil {
		return // Resolving the moment meets the same failure, and reports it.
	}
	for _, slot := range list.Slots {
		if slot.Slot == name && slot.Mends > 0 {
			a.warnf("slot %s stands here for the moment of its save, without its %s; "+
				"`coppice show --slot`, `slots compare` and `slots load` take it as mended",
				word(name), count(int(slot.Mends), "mend"))
		}
	}
}
