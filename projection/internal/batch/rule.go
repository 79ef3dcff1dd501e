package batch

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Rule is all that the projection does with one kind of event, whose body is a B.
//
// The two halves never mix. Decide may change from one release to the next. Fold
// runs again at every load of a world, so what it does with a fact must never change.
type Rule[B any] struct {
	// Refuse, if set, may refuse a whole control or support batch before any of it
	// is decided. index is the event's place in the batch.
	Refuse func(w *world.World, index int, e B) *events.Error
	// Decide resolves an event against the state. It logs any number of facts, or gives an issue.
	// A kind that no batch may hold has none.
	Decide func(b *Batch, e B) error
	// Fold applies a fact to the state. A request has none, since it is never logged.
	Fold func(f Fact, e B) error
}

// Fact is a logged event that is being folded. World's seq, time and clocks are already the fact's.
type Fact struct {
	*events.Event
	World  *world.World
	Source world.Source
	// Writer is the shard whose batch held it, or "" for the compactor.
	Writer string
	// JustDecided is set if the fact is not read from the log. It may only change how the state is kept, and never what it is.
	JustDecided bool
}

// AsSent is the Decide of an event that is its own fact.
func AsSent[B any](b *Batch, _ B) error { return b.Keep() }

// OnlyHistory is the Fold of a fact that leaves no state.
func OnlyHistory[B any](Fact, B) error { return nil }

// rules is by the index of the kind.
var rules = make([]Rule[*events.Event], len(kinds.All))

// Register gives a kind its rule. It is for init functions, and panics if the rule doesn't fit the kind's traits.
func Register[B any](kind kinds.Typed[B], rule Rule[B]) {
	inBatches := kind.Verb != traits.Verb_none && kind.Verb != traits.Verb_rollback
	switch {
	case IsRegistered(kind.Kind):
		panic(kind.Name + " has two rules")
	case inBatches != (rule.Decide != nil):
		panic(kind.Name + " must have a Decide if, and only if, a batch may hold it")
	case kind.Request != (rule.Fold == nil):
		panic(kind.Name + " must have a Fold unless it is a request")
	}
	body := kind.Body
	erased := &rules[kind.Index]
	if rule.Refuse != nil {
		erased.Refuse = func(w *world.World, index int, event *events.Event) *events.Error {
			return rule.Refuse(w, index, body(event))
		}
	}
	if rule.Decide != nil {
		erased.Decide = func(b *Batch, event *events.Event) error { return rule.Decide(b, body(event)) }
	}
	if rule.Fold != nil {
		erased.Fold = func(f Fact, event *events.Event) error { return rule.Fold(f, body(event)) }
	}
}

// IsRegistered reports whether a kind has its rule.
func IsRegistered(kind *kinds.Kind) bool {
	rule := RuleOf(kind)
	return rule.Decide != nil || rule.Fold != nil
}

// RuleOf returns a kind's rule, which takes whole events. It is zero for a kind that has none.
func RuleOf(kind *kinds.Kind) Rule[*events.Event] {
	if kind == kinds.Unknown {
		return Rule[*events.Event]{}
	}
	return rules[kind.Index]
}
