package levels

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.RemovalsTimed, batch.Rule[*events.RemovalsTimed]{Fold: batch.OnlyHistory[*events.RemovalsTimed]})
}
