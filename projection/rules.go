package projection

import (
	"errors"
	"fmt"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/enginestate"
	"github.com/coppice/coppice/projection/internal/levels"
	"github.com/coppice/coppice/projection/internal/presence"

	// Each subject registers the rules of its events.
	_ "github.com/coppice/coppice/projection/internal/actors"
	_ "github.com/coppice/coppice/projection/internal/instances"
	_ "github.com/coppice/coppice/projection/internal/mends"
	_ "github.com/coppice/coppice/projection/internal/players"
	_ "github.com/coppice/coppice/projection/internal/resetareas"
	_ "github.com/coppice/coppice/projection/internal/slots"
	_ "github.com/coppice/coppice/projection/internal/support"
	_ "github.com/coppice/coppice/projection/internal/triggers"
	_ "github.com/coppice/coppice/projection/internal/updates"
)

var errUnknownKind = errors.New("a later version of Coppice wrote this event; upgrade this program")

// decide hands the batch's present event to the rule of its kind, unless something holds it back that concerns all kinds.
func decide(b *batch.Batch) error {
	if !presence.HasAuthority(b) || !levels.CheckReadings(b) {
		return nil
	}
	rule := batch.RuleOf(kinds.Of(b.Event))
	if rule.Decide == nil {
		return errUnknownKind
	}
	return rule.Decide(b, b.Event)
}

// Fold applies the world's next fact, which belongs to record. The world keeps
// parts of the fact, so the caller must not change it afterwards.
func Fold(w *world.World, source Source, record *stored.Record, fact *events.Event) error {
	return fold(w, source, record, fact, false)
}

func fold(w *world.World, source Source, record *stored.Record, fact *events.Event, justDecided bool) error {
	if fact.WatchesClocks {
		levels.BeginWatch(w, record.Time)
	}
	before := w.Clocks
	w.Seq++
	w.Time = record.Time
	w.Clocks.Take(fact)
	if fact.RealTimeOrigin != nil {
		w.RealOrigin = *fact.RealTimeOrigin
	}

	kind := kinds.Of(fact)
	err := errUnknownKind
	if rule := batch.RuleOf(kind); rule.Fold != nil {
		err = rule.Fold(batch.Fact{Event: fact, World: w, Source: source, Writer: record.Shard, JustDecided: justDecided}, fact)
	}
	if err != nil {
		return fmt.Errorf("folding seq %d: %w", w.Seq, err)
	}

	levels.Timed(w, fact)
	enginestate.SetClocks(w, fact)
	if w.Watch.On {
		levels.Watch(w, kind, record.Shard, before)
	}
	if kind == kinds.LevelEntered.Kind || kind.Verb == traits.Verb_control {
		noteEpoch(w, record.Shard)
	}
	return nil
}

// noteEpoch records that a shard knows of the world's present epoch. The fence goes by that.
func noteEpoch(w *world.World, name string) {
	shard := w.Shards.At(world.Name(name))
	shard.Epoch = w.Epoch
	cow.Set(&w.Shards, w.Owner, world.Name(name), shard)
}
