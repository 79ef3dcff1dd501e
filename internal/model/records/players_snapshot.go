package records

import (
	"fmt"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// pagePlayers is part of the format, as pageRecords is.
const pagePlayers = 1024

func (players) write(*world.World, *stored.Snapshot) {}

func (players) read(*Reader, *stored.Snapshot) error { return nil }

// WritePlayers returns the players' part of a snapshot, once the pages that it refers to are in the sink.
func WritePlayers(to Sink, w *world.World) ([]byte, error) {
	part := &stored.Players{Written: w.PlayersWritten}
	for first := 0; first < w.Players.Len(); first += pagePlayers {
		id := playerPageID(part, len(part.Pages))
		err := putPage(to, id, func() ([]byte, error) { return playerPage(storedPlayers(w, first, pagePlayers)) })
		if err != nil {
			return nil, err
		}
		part.Pages = append(part.Pages, id)
	}
	if shared, ok := to.(*SharedSink); ok {
		pages, err := shared.playerPages(w)
		if err != nil {
			return nil, err
		}
		part.Pages = pages
	}
	return part.MarshalVT()
}

func storedPlayers(w *world.World, first, most int) []*stored.Player {
	list := slices.Grow([]*stored.Player(nil), most)
	for name, record := range w.Players.Skip(first) {
		if len(list) == most {
			break
		}
		list = append(list, storedPlayer(name, record))
	}
	return list
}

func storedPlayer(name world.Name, record world.Player) *stored.Player {
	return &stored.Player{Name: string(name), Seq: record.Seq, State: []byte(record.Encoded)}
}

func playerPageID(part *stored.Players, page int) []byte {
	return PartID(part.Written, page, "player page")
}

func playerPage(list []*stored.Player) ([]byte, error) {
	return (&stored.PlayerPage{Players: list}).MarshalVT()
}

// ReadPlayers is the reverse of [WritePlayers].
func (r *Reader) ReadPlayers(id []byte) error {
	var part stored.Players
	if err := r.decode(id, &part); err != nil {
		return err
	}
	for _, pageID := range part.Pages {
		if r.Seen.repeats("players", pageID) {
			continue
		}
		var page stored.PlayerPage
		if err := r.decode(pageID, &page); err != nil {
			return err
		}
		for _, player := range page.Players {
			if err := new(events.PlayerState).UnmarshalVT(player.State); err != nil {
				return fmt.Errorf("the record of player %q: %w", player.Name, err)
			}
			r.World.SetPlayer(player.Name, world.Player{Seq: player.Seq, Encoded: string(player.State)})
		}
	}
	r.World.PlayersWritten = part.Written
	return nil
}
