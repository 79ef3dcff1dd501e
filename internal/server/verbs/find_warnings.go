package verbs

import (
	"fmt"
	"strings"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/search"
)

// filterWarnings says how a checked filter may mislead: by a span that reaches before the kept history, or by names
// that neither the log nor the frozen world has.
func (c *call) filterWarnings(filter *events.Filter, w *world.World) ([]*events.Issue, error) {
	return c.warningsAfter(filter, 0, w)
}

// warningsAfter is filterWarnings for a search that starts after a seq.
func (c *call) warningsAfter(filter *events.Filter, after uint64, w *world.World) ([]*events.Issue, error) {
	var warnings []*events.Issue
	head := c.store.Head(c.world)
	since := filter.GetSince()
	if after < head.GetBase() && (since == nil || since.AsTime().UnixMicro() <= head.Horizon) {
		warnings = append(warnings, &events.Issue{
			Code: events.HistoryTrimmed,
			Message: fmt.Sprintf("world %s keeps its history only after %s (seq %d), so no earlier event is picked",
				c.world, clock.Format(time.UnixMicro(head.Horizon)), head.Base),
		})
	}
	unknown, err := c.past(w).UnknownNames(filter)
	for _, name := range unknown {
		message := describeUnknown(name, head.GetBase() > 0)
		warnings = append(warnings, &events.Issue{Code: events.UnknownName, Message: message})
	}
	return warnings, err
}

func describeUnknown(name search.Unknown, isTrimmed bool) string {
	lack := "the log has never seen"
	switch {
	case name.IsUnsure:
		lack = "the log's recent events don't have"
	case isTrimmed:
		lack = "the kept history doesn't have"
	}
	remedy := "check its spelling and its case"
	switch {
	case name.Noun == "player" && name.Name == "-":
		remedy = "for events without a player, give no_player (--no-player)"
	case len(name.Nearest) > 0:
		remedy = "did you mean " + strings.Join(name.Nearest, " or ") + "?"
	case strings.Contains(name.Name, ","):
		remedy = "give each name by itself, since a comma is part of one"
	case strings.Contains(name.Name, "*"):
		remedy = "a name is no pattern, so give it in full"
	}
	return fmt.Sprintf("%s the %s %q; %s", lack, name.Noun, name.Name, remedy)
}
