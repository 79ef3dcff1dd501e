// Package players decides and folds what a world keeps for each player (W4).
package players

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.PlayerChanged, batch.Rule[*events.PlayerChanged]{Decide: change, Fold: foldChange})
}

// change decides a player_changed.
func change(b *batch.Batch, e *events.PlayerChanged) error {
	if !batch.FiniteValues(e.Values) {
		return b.SkipNotFinite()
	}
	b.WarnOfRounding(e.Values)
	name := b.Event.Player
	now := b.World.PlayerState(name)
	resolved := b.Resolve(batch.Sums{Values: &e.Values, Expect: &e.Expect, Add: e.Add}, "player "+name, now.Values)
	if !resolved || len(e.Values)+len(e.GameRecords) == 0 {
		return nil
	}

	after := world.WithPlayerChange(now, e)
	isNew := !b.World.Players.Has(world.Name(name)) && len(after.Values)+len(after.GameRecords) > 0
	switch {
	case isNew && b.World.Players.Len() >= events.MaxPlayers:
		return b.Skip(events.TooManyPlayers, "the world has records of %d players; empty those of players who have left", events.MaxPlayers)
	case len(after.Values) > events.MaxActorValues:
		return b.Skip(events.TooManyValues, "player %s would have more than %d named values; keep the rest in a game record",
			name, events.MaxActorValues)
	case len(after.GameRecords) > events.MaxPlayerGameRecords:
		return b.Skip(events.GameRecordTooLarge, "player %s would have more than %d game records; join some, or drop some",
			name, events.MaxPlayerGameRecords)
	case after.SizeVT() > events.MaxPlayerBytes && len(e.GameRecords) > 0:
		return b.Skip(events.GameRecordTooLarge, tooLarge, name, events.MaxPlayerBytes)
	case after.SizeVT() > events.MaxPlayerBytes:
		return b.Skip(events.TooManyValues, tooLarge, name, events.MaxPlayerBytes)
	default:
		return b.Keep()
	}
}

const tooLarge = "the values and game records of player %s would pass %d bytes together; compress them, or drop some"

// foldChange folds a player_changed.
func foldChange(f batch.Fact, e *events.PlayerChanged) error {
	record, err := world.NewPlayer(f.World.Seq, world.WithPlayerChange(f.World.PlayerState(f.Player), e))
	f.World.SetPlayer(f.Player, record)
	return err
}
