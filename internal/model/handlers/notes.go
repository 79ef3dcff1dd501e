package handlers

import (
	"fmt"

	"github.com/coppice/coppice/events"
)

// Note is one kind of issue with one record.
type Note struct {
	Code string
	// Message is the first example and, after a semicolon, the remedy.
	Message string
	Count   int
}

// Notes holds each code once.
type Notes []*Note

func (n *Notes) note(code, format string, args ...any) {
	for _, note := range *n {
		if note.Code == code {
			note.Count++
			return
		}
	}
	*n = append(*n, &Note{code, fmt.Sprintf(format, args...), 1})
}

// Issues returns the notes as a state gives them. actor is empty for those of a map.
func (n Notes) Issues(actor string) (issues []*events.Issue) {
	for _, note := range n {
		issue := &events.Issue{Code: note.Code, Count: uint64(note.Count), Actor: actor, Message: note.Message}
		if actor != "" {
			issue.Message = actor + ": " + note.Message
		}
		issues = append(issues, issue)
	}
	return issues
}

func (n *Notes) missing(what string, args ...any) {
	n.note(events.HandlerTargetMissing, "today's design lacks "+what+"; restore it or declare its rename, since no save keeps its record", args...)
}

func (n *Notes) skipped(format string, args ...any) {
	n.note(events.HandlerValueSkipped, format, args...)
}

func (a *Actor) refuse(code, format string, args ...any) {
	a.refusal = &Note{code, fmt.Sprintf(format, args...), 1}
}

// saves returns on. If that switch is off and the event gives a value for it, an event that gives nothing else is told so.
func (a *Actor) saves(setting string, on, given bool) bool {
	if !on && given {
		a.unsaved = &Note{events.NotTracked, fmt.Sprintf("its handler's %s leaves that out; change the setting", setting), 1}
	}
	return on
}

// within returns a value if it is in range, and otherwise skips it.
func (a *Actor) within(field string, value *float64, low, high float64) *float64 {
	if value == nil || *value >= low && *value <= high {
		return value
	}
	a.skipped("%s %g was skipped; use %g to %g", field, *value, low, high)
	return nil
}

func (a *Actor) seconds(field string, value *float64) *float64 {
	return a.within(field, value, 0, maxSeconds)
}

func (a *Actor) rate(value *float64) *float64 {
	return a.within("rate", value, -events.MaxPlayRate, events.MaxPlayRate)
}
