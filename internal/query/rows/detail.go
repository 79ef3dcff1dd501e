package rows

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// details are, for each of a fact's rows, what the columns don't hold.
type details struct {
	entries []codec.Message
	shared  string
}

// detailsOf takes a fact apart.
func detailsOf(fact *events.Event) details {
	d := details{entries: kinds.TakeEntries(fact)}
	d.shared = detailOf(kinds.Body(fact))
	if fact.TimedAt != nil {
		d.shared = joined(d.shared, string(appendNumber([]byte(`{"timed_at":`), *fact.TimedAt))+"}")
	}
	return d
}

func (d details) of(part int) string {
	if len(d.entries) == 0 {
		return d.shared
	}
	return joined(detailOf(d.entries[part]), d.shared)
}

func detailOf(body codec.Message) string {
	if text, ok := usualDetail(body); ok {
		return text
	}
	return rest(body)
}

// columns are what a row has a column for.
var columns = []traits.Holds_Value{
	traits.Holds_actor, traits.Holds_component, traits.Holds_mesh, traits.Holds_place, traits.Holds_unmatched, traits.Holds_cause,
}

// rest clears the fields that have columns, and returns the others.
func rest(body codec.Message) string {
	kinds.Clear(body, columns...)
	text, err := codec.JSON.Marshal(body)
	switch {
	case err != nil: // The checks admit nothing that JSON can't hold; a row is still better than a feed that stops.
		return Omitted
	case len(text) == len("{}"):
		return ""
	default:
		return string(text)
	}
}

// Omitted is the detail of a row that would fit no message.
const Omitted = `{"omitted":true}`

func joined(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a[:len(a)-1] + "," + b[1:]
}
