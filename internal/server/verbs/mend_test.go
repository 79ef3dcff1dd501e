package verbs_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/test/inmemory"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// bulkyValues are the most that one mend can set.
func bulkyValues() map[string]*structpb.Value {
	values := map[string]*structpb.Value{}
	for i := range 16 {
		values[fmt.Sprint("note ", i)] = structpb.NewStringValue(strings.Repeat("x", 1024))
	}
	return values
}

// issueOf writes an event, and returns the code of its issue or "".
func issueOf(t *testing.T, c *client.Client, event *events.Event) string {
	t.Helper()
	receipt, err := c.Write(t.Context(), "w", &events.Batch{Shard: "desk", Events: []*events.Event{event}})
	if err != nil {
		t.Fatal(err)
	}
	if len(receipt.Issues) == 0 {
		return ""
	}
	return receipt.Issues[0].Code
}

func TestMendsAreBoundedInEachSlotAndInAll(t *testing.T) {
	service := inmemory.Start(t, sequencer.Tuning{})
	t.Cleanup(service.Close)
	c := service.Client()
	// fill saves a slot, and returns how many mends it takes.
	fill := func(slot string) (mends int) {
		issueOf(t, c, kinds.SlotSaved.New(&events.SlotSaved{Slot: slot}))
		for ; mends < 10; mends++ {
			mend := &events.SlotMended{Slot: slot, OfPlayer: "ann", Values: bulkyValues(), Reason: "test"}
			if code := issueOf(t, c, kinds.SlotMended.New(mend)); code == events.TooManyMends {
				break
			}
		}
		return mends
	}
	if mends := fill("0"); mends != 3 {
		t.Fatalf("a slot takes %d mends of 16 KiB, want 3", mends)
	}
	total := 3
	for slot := 1; slot < 25; slot++ {
		total += fill(fmt.Sprint(slot))
	}
	if total != 62 {
		t.Errorf("the world takes %d mends of 16 KiB, want 62", total)
	}
	if mends := fill("0"); mends != 3 {
		t.Errorf("a slot that was saved over takes %d mends, want 3", mends)
	}
}

func TestTheLaterPagesOfASlotAreMendedToo(t *testing.T) {
	service := inmemory.Start(t, sequencer.Tuning{})
	t.Cleanup(service.Close)
	c := service.Client()
	for i := range 60 {
		change := &events.PlayerChanged{Values: bulkyValues()}
		issueOf(t, c, kinds.PlayerChanged.In(&events.Event{Player: fmt.Sprintf("p%02d", i)}, change))
	}
	issueOf(t, c, kinds.SlotSaved.New(&events.SlotSaved{Slot: "dusk"}))
	issueOf(t, c, kinds.SlotMended.New(&events.SlotMended{Slot: "dusk", OfPlayer: "p59", Drop: true, Reason: "test"}))

	request := &events.StateRequest{Slot: "dusk", WithAllPlayers: true}
	var first events.State
	if err := c.Call(t.Context(), "w", "state", request, &first); err != nil || first.Next == "" {
		t.Fatalf("the first page has the next %q, and the error %v", first.Next, err)
	}
	state, err := c.State(t.Context(), "w", request)
	if err != nil || len(state.Players) != 59 {
		t.Errorf("the slot has %d players, want 59; error %v", len(state.GetPlayers()), err)
	}
}
