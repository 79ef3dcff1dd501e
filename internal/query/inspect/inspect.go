// Package inspect answers questions about worlds and designs: what an update
// would do (U6), why settings and areas apply as they do (S7, A14), and what is
// wrong with a design or its rules (S8).
//
// It does no I/O, and changes no world that it is given. Its results are plain
// data with JSON names, for the commands and the console alike.
package inspect

import (
	"fmt"
	"strconv"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/projection"
)

// Message lets one of the schema's messages keep its own JSON inside a result.
type Message[M codec.Message] struct{ Value M }

// MarshalJSON is for encoding/json.
func (m Message[M]) MarshalJSON() ([]byte, error) { return codec.JSON.Marshal(m.Value) }

// trial returns a copy of a frozen world after one event, and the event's issues.
func trial(w *world.World, source projection.Source, event *events.Event) (*world.World, []*events.Issue, error) {
	after := w.Thaw()
	outcome, err := projection.Apply(after, source, &events.Batch{Shard: "trial", Epoch: &w.Epoch, Events: []*events.Event{event}}, w.Time)
	if err != nil {
		return nil, nil, err
	}
	if outcome.Refusal != nil {
		return nil, nil, outcome.Refusal
	}
	return after.Freeze(), outcome.Receipt.Issues, nil
}

func number(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

func place(at [3]float64) string {
	return fmt.Sprintf("[%s, %s, %s]", number(at[0]), number(at[1]), number(at[2]))
}
