package console_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coppice/coppice/internal/test/servicetest"
)

type inspected struct {
	Level, Name string
	At          []float64
	Sides       []struct {
		Standing string
		Fields   map[string]any
	}
}

// yard writes an event's fields to a world of two levels.
func yard(t *testing.T) (url string, write func(fields string)) {
	s := start(t)
	write = func(fields string) { s.Write("valley", servicetest.Event(t, "{%s}", fields)) }
	write(`"level": "A", "design_set": {"design": {"actors": [{"name": "Cart", "at": [2, 0, 0], "values": {"gold": 10}}]}}`)
	write(`"level": "B", "design_set": {"design": {"actors": [{"name": "Wall", "instances": {"mode": "whole_list"},
		"components": [{"name": "Bricks", "mesh": "SM_Brick", "instances": [{"at": [100, 0, 0]}, {"at": [200, 0, 0]}, {"at": [300, 0, 0]}]}]}]}}`)
	return s.HTTPURL() + api, write
}

func TestAPlacedActorThatHasMovedIsNotShownAsDestroyed(t *testing.T) {
	url, write := yard(t)
	write(`"level": "A", "player": "cy", "actor_moved": {"actor": "Cart", "to_level": "B", "to": [17, 0, 0]}`)
	write(`"level": "B", "player": "cy", "actor_changed": {"actor": "Cart", "values": {"gold": 3}}`)
	write(`"slot_saved": {"slot": "noon"}`)

	for _, request := range []string{`{"level": "A", "actor": "Cart", "named_at": 2}`, `{"level": "B", "actor": "Cart", "named_at": 6}`} {
		got := decode[struct{ Record inspected }](t, send(t, url+"story", request)).Record
		want := map[string]any{"at": []any{17.0, 0.0, 0.0}, "home": "A", "values": map[string]any{"gold": 3.0}}
		if diff := cmp.Diff(want, got.Sides[0].Fields); diff != "" || got.Level != "B" {
			t.Errorf("%s: it is in %s, and differs by %s", request, got.Level, diff)
		}
	}
	if slot := string(send(t, url+"records?slot=noon", "").body); strings.Contains(slot, "destroyed") || !strings.Contains(slot, `"moved_to":"B"`) {
		t.Errorf("the slot has %s", slot)
	}
	preview := decode[struct{ Outside int }](t, send(t, url+"repair", `{"level": "A", "terms": [{"trait": "player", "value": "cy"}]}`))
	if preview.Outside != 1 {
		t.Errorf("a rollback in A leaves out %d events, want the one in B", preview.Outside)
	}
}

func TestAWholeListShowsWhatDiffers(t *testing.T) {
	url, write := yard(t)
	write(`"slot_saved": {"slot": "before"}`)
	write(`"level": "B", "instance_removed": {"actor": "Wall", "component": "Bricks", "at": [200, 0, 0]}`)
	write(`"slot_saved": {"slot": "after"}`)
	for _, query := range []string{"slot=after", "slot=before&against=", "slot=before&against=after"} {
		got := decode[struct{ Records []inspected }](t, send(t, url+"records?"+query, "")).Records
		if len(got) != 1 || got[0].At[0] != 200 || got[0].Sides[len(got[0].Sides)-1].Standing != "removed" {
			t.Errorf("%s: want only the removed brick, got %+v", query, got)
		}
	}
}
