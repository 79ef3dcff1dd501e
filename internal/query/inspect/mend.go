package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection"
)

// Mend is what a values_mended or a slot_mended would change (V6, V7).
type Mend struct {
	// Values are in the order of their names.
	Values []MendedValue `json:"values"`
	// Before and After hold, for a record that is dropped, what the slot has only before and only afterwards.
	Before *Message[*events.State] `json:"only_before,omitempty"`
	After  *Message[*events.State] `json:"only_after,omitempty"`
	// Warnings are the issues that the mend would be stored with.
	Warnings []*events.Issue `json:"-"`
}

// MendedValue is one named value before and after a mend: a float64, a string, a bool, or nil for none.
type MendedValue struct {
	Name   string `json:"name"`
	Before any    `json:"before"`
	After  any    `json:"after"`
}

// ChangesNothing reports whether each value would stay as it is.
func (m Mend) ChangesNothing() bool {
	return m.Before == nil && !slices.ContainsFunc(m.Values, func(v MendedValue) bool { return v.Before != v.After })
}

// PreviewMend returns what a mend would do to a frozen world, and the event that does that and nothing else.
// It fails where the service would leave the event out.
func PreviewMend(w *world.World, source projection.Source, event *events.Event) (Mend, *events.Event, error) {
	e := event.GetSlotMended()
	slot := w.SlotsOf(e.GetMemory()).At(world.Name(e.GetSlot()))
	if slot != nil {
		saved, err := source.StateAt(slot.Seq)
		if err != nil {
			return Mend{}, nil, err
		}
		source = savedAt{source, saved.Freeze()}
	}
	fact := proto.CloneOf(event)
	after, issues, err := trial(w, source, fact)
	if err != nil {
		return Mend{}, nil, err
	}
	for _, issue := range issues {
		if !issue.GetApplied() {
			return Mend{}, nil, fmt.Errorf("%s: %s", issue.Code, issue.Message)
		}
	}

	var mend Mend
	guarded := proto.CloneOf(event)
	if live := fact.GetValuesMended(); live != nil {
		guarded.GetValuesMended().Expect = live.Before
		mend, err = mendOfValues(after, fact.Level, live)
	} else {
		guarded.GetSlotMended().Expect = fact.GetSlotMended().Before
		guarded.GetSlotMended().PreviewedSeq = w.Seq
		mend, err = mendOfSlot(w, after, source, fact.GetSlotMended())
	}
	mend.Warnings = issues
	return mend, guarded, err
}

func mendOfValues(after *world.World, level string, e *events.ValuesMended) (Mend, error) {
	values, err := after.ValuesOf(level, e.Actor, e.OfPlayer)
	return Mend{Values: mendedValues(e.Before, values)}, err
}

func mendedValues(before, after world.Values) []MendedValue {
	list := []MendedValue{}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		list = append(list, MendedValue{name, before[name].AsInterface(), after[name].AsInterface()})
	}
	return list
}

// mendOfSlot takes the world before and after a slot_mended, and that fact.
func mendOfSlot(before, after *world.World, source projection.Source, e *events.SlotMended) (Mend, error) {
	switch {
	case e.Drop:
		return dropFromSlot(before, after, source, e)
	case e.Component != "":
		return Mend{Values: mendedValues(e.Before, e.Values)}, nil
	}
	// An actor's design shows through where a value is dropped.
	state, err := mendedSlot(after, source, e)
	if err != nil {
		return Mend{}, err
	}
	values, err := state.ValuesOf(e.Level, e.Actor, e.OfPlayer)
	return Mend{Values: mendedValues(e.Before, values)}, err
}

func mendedSlot(w *world.World, source projection.Source, e *events.SlotMended) (*world.World, error) {
	return projection.SlotUnderToday(w, source, w.SlotsOf(e.Memory).At(world.Name(e.Slot)))
}

// dropFromSlot compares whole levels, since an actor's record takes others along.
func dropFromSlot(before, after *world.World, source projection.Source, e *events.SlotMended) (Mend, error) {
	listing := records.Listing{NoGameRecords: true}
	switch {
	case e.OfPlayer != "":
		listing.Players = []string{e.OfPlayer}
	case e.Component != "":
		listing.Levels = []string{e.Level}
		listing.Actors = []string{e.Actor}
	default:
		for _, patch := range e.Patches {
			listing.Levels = append(listing.Levels, patch.Level)
		}
		listing.Levels = slices.Compact(listing.Levels)
	}
	list := func(w *world.World) (*events.State, error) {
		state, err := mendedSlot(w, source, e)
		if err != nil {
			return nil, err
		}
		listed, _, err := records.Show(state, source.Designs(), listing, records.Position{}, math.MaxInt)
		return listed, err
	}
	was, errWas := list(before)
	is, errIs := list(after)
	if err := cmp.Or(errWas, errIs); err != nil {
		return Mend{}, err
	}
	d, err := Diff(was, is)
	return Mend{
		Values: []MendedValue{}, Before: &Message[*events.State]{d.OnlyA}, After: &Message[*events.State]{d.OnlyB},
	}, err
}
