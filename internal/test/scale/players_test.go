package scale

import (
	"fmt"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/snapshot"
)

func earning(player int) *events.Event {
	event := kinds.PlayerChanged.New(&events.PlayerChanged{Add: map[string]float64{"gold": float64(player + 1)}})
	event.Player = fmt.Sprintf("p%07d", player)
	return event
}

// W4: a world holds its million players through a snapshot, lists them in pages, and tells of one too many.
func TestAMillionPlayers(t *testing.T) {
	long.Test(t)
	w := forest(t, 1)
	for player := range events.MaxPlayers {
		w.Send(earning(player))
	}
	issues := w.Send(earning(events.MaxPlayers), earning(0)).Issues
	if len(issues) != 1 || issues[0].Code != events.TooManyPlayers || len(issues[0].Indexes) != 1 {
		t.Errorf("a new player and an old one got %v, want TooManyPlayers for the first", issues)
	}

	packed, err := snapshot.Pack(w.Freeze())
	if err != nil {
		t.Fatal(err)
	}
	read, err := snapshot.Unpack(packed, w.Designs())
	if err != nil {
		t.Fatal(err)
	}
	var gold float64
	for from := new(records.Position); from != nil; {
		var page *events.State
		page, from, err = records.Show(read, w.Designs(), records.Listing{AllPlayers: true}, *from, 100_000)
		if err != nil || page.SizeVT() > 101_000 {
			t.Fatalf("a page has %d bytes: %v", page.SizeVT(), err)
		}
		for _, player := range page.Players {
			gold += player.Values["gold"].GetNumberValue()
		}
	}
	if want := float64(events.MaxPlayers*(events.MaxPlayers+1)/2 + 1); gold != want {
		t.Errorf("the players have %.0f gold, want %.0f", gold, want)
	}
}
