// Package batch is what the rules of every subject share: the table in which each
// kind of event registers its [Rule], and the batch that is being decided.
package batch

import (
	"fmt"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
)

// Batch is a batch that is being decided. A rule reads World, and changes it only by Log.
type Batch struct {
	World  *world.World
	Source world.Source
	Shard  string
	// Atomic is set if one event that is left out refuses the whole batch (W1).
	Atomic bool
	// Time is when the batch was ordered, in Unix microseconds.
	Time int64
	// ServiceTime is what real_time goes by. It is Time, unless the machine's clock has jumped or was stopped (X2).
	ServiceTime int64
	// Event is the one being decided, at Index in the batch. A rule may
	// complete it and log it as its own fact.
	Event *events.Event
	Index int
	// Log folds a fact and adds it to the batch's.
	Log func(fact *events.Event) error

	// Receipt gathers the issues and results, and Blobs what must be stored with the facts.
	Receipt *events.Receipt
	Blobs   [][]byte
}

// Keep logs the event being decided.
func (b *Batch) Keep() error { return b.Log(b.Event) }

// Derive returns a fact without a body, on behalf of the event being decided.
func (b *Batch) Derive() *events.Event {
	return &events.Event{Level: b.Event.Level, Player: b.Event.Player, PlayTime: b.Event.PlayTime}
}

// Warn reports an issue with an event that is stored all the same.
func (b *Batch) Warn(code, format string, args ...any) {
	b.report(code, true, format, args)
}

// Skip reports the issue that leaves an event out. It returns nil, for a rule to end with.
func (b *Batch) Skip(code, format string, args ...any) error {
	index := uint32(b.Index)
	// What was a warning now concerns an event that isn't stored, and the reason that counts is this one.
	b.Receipt.Issues = slices.DeleteFunc(b.Receipt.Issues, func(issue *events.Issue) bool {
		if last := len(issue.Indexes) - 1; issue.GetApplied() && issue.Indexes[last] == index {
			issue.Indexes = issue.Indexes[:last]
		}
		return len(issue.Indexes) == 0
	})
	b.report(code, false, format, args)
	return nil
}

func (b *Batch) report(code string, applied bool, format string, args []any) {
	index := uint32(b.Index)
	for _, issue := range b.Receipt.Issues {
		if issue.Code == code && issue.GetApplied() == applied {
			if issue.Indexes[len(issue.Indexes)-1] != index {
				issue.Indexes = append(issue.Indexes, index)
			}
			return
		}
	}
	b.Receipt.Issues = append(b.Receipt.Issues, &events.Issue{
		Code: code, Indexes: []uint32{index}, Applied: &applied, Message: fmt.Sprintf(format, args...),
	})
}

// Now returns the clocks once the event's own readings are taken.
func (b *Batch) Now() world.Clocks {
	clocks := b.World.Clocks
	clocks.Take(b.Event)
	if clocks.HasReal {
		clocks.Real = b.RealTime()
	}
	return clocks
}
