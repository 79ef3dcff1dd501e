package world

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
)

// Player is what a world keeps for one player (W4). A world holds a million, so each stays encoded.
type Player struct {
	// Seq is the event that last wrote it.
	Seq uint64
	// Encoded is a PlayerState without the player's name.
	Encoded string
}

// PlayerState returns a new copy of a player's record, which holds only the name if there is none.
func (w *World) PlayerState(name string) *events.PlayerState {
	return w.Players.At(Name(name)).State(name)
}

// State decodes the record.
func (p Player) State(name string) *events.PlayerState {
	state := &events.PlayerState{Player: name}
	// The bytes were encoded here, and a snapshot's are checked when it is read.
	_ = state.UnmarshalVT([]byte(p.Encoded))
	return state
}

// NewPlayer returns the record of a state.
func NewPlayer(seq uint64, state *events.PlayerState) (Player, error) {
	nameless := &events.PlayerState{Values: state.Values, GameRecords: state.GameRecords}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(nameless)
	return Player{Seq: seq, Encoded: string(encoded)}, err
}

// SetPlayer replaces a player's record. An empty one goes.
func (w *World) SetPlayer(name string, player Player) {
	w.PlayersWritten = w.Seq
	var old Player
	var had bool
	if player.Encoded == "" {
		old, had = cow.Delete(&w.Players, w.Owner, Name(name))
	} else {
		old, had = cow.Set(&w.Players, w.Owner, Name(name), player)
		w.PlayerBytes += len(name) + len(player.Encoded)
	}
	if had {
		w.PlayerBytes -= len(name) + len(old.Encoded)
	}
}

// WithPlayerChange returns a state after the values and game records of a player_changed.
func WithPlayerChange(state *events.PlayerState, e *events.PlayerChanged) *events.PlayerState {
	changed := &events.PlayerState{
		Player: state.Player, Values: Values(state.Values).With(e.Values), GameRecords: state.GameRecords,
	}
	for _, record := range e.GameRecords {
		changed.GameRecords = WithGameRecord(changed.GameRecords, record)
	}
	return changed
}
