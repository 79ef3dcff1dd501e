package support

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.WorldRestored, batch.Rule[*events.WorldRestored]{Fold: foldRestore})
}

// foldRestore folds a world_restored. The log before it is this world's own past, so every record, clock and waiting
// save goes on, and no level is built. Only the pawns leave their triggers, since the shards load again.
func foldRestore(f batch.Fact, e *events.WorldRestored) error {
	w := f.World
	w.Epoch = e.Epoch
	w.LastRestore = world.Restore{Seq: w.Seq, Epoch: e.Epoch}
	w.Inside = cow.Map[world.PawnID, world.Pawn]{}
	return nil
}
