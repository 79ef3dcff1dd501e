package records

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// players are the records that a world keeps for its players (W4). They outlast a new cycle, and a state
// lists them only when asked. They are too many for a snapshot's head, so [WritePlayers] gives them parts of their own.
type players struct {
	notRenamed
	notReset
	notShown
}

func (players) owns() []string { return []string{"Players", "PlayersWritten", "PlayerBytes"} }

func (players) fork(to, from *world.World) {
	for name, record := range from.Players.All() {
		to.SetPlayer(string(name), world.Player{Seq: forkSeq, Encoded: record.Encoded})
	}
}

// players lists those of the players asked for that belong on this page. One without a record has only a name.
func (p *page) players(of Listing) (list []*events.PlayerState) {
	if of.AllPlayers {
		for name, record := range entries(p, p.w.Players) {
			add(p, &list, record.State(string(name)))
		}
		return list
	}
	for _, name := range of.Players {
		if p.single() {
			add(p, &list, p.w.PlayerState(name))
		}
	}
	return list
}

func (p players) restorers() map[undo.Kind]restorer {
	return map[undo.Kind]restorer{undo.Player: p}
}

func (players) holding(w *world.World, site undo.Site) undo.Holding {
	h := undo.Holding{Site: site}
	if record, ok := w.Players.Get(world.Name(site.Value.Name)); ok {
		h.Player = record.State(site.Value.Name)
	}
	return h
}

func (players) content(h *undo.Holding) proto.Message {
	if h.Player == nil {
		return nil
	}
	return h.Player
}

func (players) standing(h, _ *undo.Holding) events.Standing_Value {
	if h.Player == nil {
		return events.Standing_gone
	}
	return events.Standing_changed
}

// restore logs the one player_changed that takes the record from what it is to what it was.
func (players) restore(r *Rollback, change *undo.Change) error {
	now := r.World.PlayerState(change.Now.Value.Name)
	target := cmp.Or(change.Target.Player, new(events.PlayerState))
	e := &events.PlayerChanged{Values: map[string]*structpb.Value{}}
	for name := range now.Values {
		if target.Values[name] == nil {
			e.Values[name] = structpb.NewNullValue()
		}
	}
	for name, value := range target.Values {
		if !proto.Equal(value, now.Values[name]) {
			e.Values[name] = value
		}
	}
	for _, record := range now.GameRecords {
		if gameRecord(target.GameRecords, record.Key) == nil {
			e.GameRecords = append(e.GameRecords, &events.GameRecord{Key: record.Key, Drop: true})
		}
	}
	for _, record := range target.GameRecords {
		if !proto.Equal(record, gameRecord(now.GameRecords, record.Key)) {
			e.GameRecords = append(e.GameRecords, record)
		}
	}
	fact := kinds.PlayerChanged.New(e)
	fact.Player = now.Player
	return r.log("", fact)
}

// gameRecord returns the one with a key in a list that is in order, or nil.
func gameRecord(records []*events.GameRecord, key string) *events.GameRecord {
	i, found := slices.BinarySearchFunc(records, key, func(r *events.GameRecord, key string) int { return cmp.Compare(r.Key, key) })
	if !found {
		return nil
	}
	return records[i]
}
