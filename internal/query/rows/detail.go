package rows

import (
	"strconv"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// details returns, for each of a fact's rows, what the columns don't hold. It clears the fields that they do.
func details(fact *events.Event) []string {
	if removal := fact.GetInstanceRemoved(); removal != nil && fact.TimedAt == nil {
		return []string{removalDetail(removal)}
	}
	entries := kinds.TakeEntries(fact)
	shared := rest(kinds.Body(fact))
	if fact.TimedAt != nil {
		shared = joined(shared, string(appendNumber([]byte(`{"timed_at":`), *fact.TimedAt))+"}")
	}
	list := make([]string, max(len(entries), 1))
	list[0] = shared
	for i, entry := range entries {
		list[i] = joined(rest(entry), shared)
	}
	return list
}

// columns are what a row has a column for.
var columns = []traits.Holds_Value{
	traits.Holds_actor, traits.Holds_component, traits.Holds_mesh, traits.Holds_place, traits.Holds_unmatched, traits.Holds_cause,
}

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

// removalDetail is [rest] for the commonest event, without reflection.
func removalDetail(e *events.InstanceRemoved) string {
	if e.Uid != "" || e.Backdated || e.Was != nil {
		return rest(e)
	}
	text := make([]byte, 0, 64)
	if e.Nth != 0 {
		text = strconv.AppendUint(append(text, `,"nth":`...), uint64(e.Nth), 10)
	}
	if e.Added {
		text = append(text, `,"added":true`...)
	}
	if e.Id != nil {
		text = strconv.AppendInt(append(text, `,"id":`...), int64(*e.Id), 10)
	}
	if e.Origin != 0 {
		text = append(strconv.AppendUint(append(text, `,"origin":"`...), e.Origin, 10), '"')
	}
	if e.RemovedAt != nil {
		text = appendNumber(append(text, `,"removed_at":`...), *e.RemovedAt)
	}
	if len(text) == 0 {
		return ""
	}
	text[0] = '{'
	return string(append(text, '}'))
}
