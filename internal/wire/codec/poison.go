package codec

import (
	"flag"
	"math"
	"sync"
	"testing"

	"github.com/coppice/coppice/events"
)

// A pointer that is kept into an arena is hard to find. What it points to is zero for a while, and then another
// request's event, and both look plausible. So in tests an arena serves one message only, and is then overwritten with
// values that no check accepts and no comparison matches. Every test that sends a batch thereby also tests that neither
// the world, nor a receipt, nor a queue kept any of it.

// poisonsArenas is true in a test binary, unless that runs benchmarks, which must measure the real thing.
var poisonsArenas = sync.OnceValue(func() bool { return testing.Testing() && !benchmarking() })

func benchmarking() bool {
	pattern := flag.Lookup("test.bench")
	return pattern != nil && pattern.Value.String() != ""
}

// poisonName is not UTF-8, so it can't be encoded as JSON either.
const poisonName = "\xffused after its arena was released"

func newPoisoningArena() *Arena {
	a := &Arena{decoder: decoder{names: nameCaches.Get().(*nameCache)}}
	a.decoder.removals.tracked = true
	a.decoder.changes.tracked = true
	a.decoder.additions.tracked = true
	a.decoder.undoings.tracked = true
	return a
}

// poison overwrites all that the arena handed out, and leaves it so. It writes only to the arena's own memory: a list
// that may be kept is replaced in the event, and stays as it was for whoever has it.
func (a *Arena) poison() {
	nan := math.NaN()
	nans := []float32{float32(nan)}
	f := &instanceFields{
		level:        poisonName,
		player:       poisonName,
		playTime:     &nan,
		actor:        poisonName,
		component:    poisonName,
		mesh:         poisonName,
		at:           [3]float64{nan, nan, nan},
		nth:          math.MaxUint32,
		origin:       math.MaxUint64,
		removedAt:    nan,
		hasRemovedAt: true,
		to:           []float64{nan, nan, nan},
		rotation:     nans,
		scale:        nans,
		custom:       nans,
		undoes:       math.MaxUint64,
	}
	a.decoder.removals.each(func(r *removal) { poisonEvent(r.fill(f)) })
	a.decoder.changes.each(func(c *change) { poisonEvent(c.fill(f)) })
	a.decoder.additions.each(func(a *addition) { poisonEvent(a.fill(f)) })
	a.decoder.undoings.each(func(u *undoing) { u.fill(f) })
	nameCaches.Put(a.decoder.names)
}

// poisonEvent covers the fields that are set on an event after it is decoded.
func poisonEvent(event *events.Event) {
	event.Seq = math.MaxUint64
	event.Shard = poisonName
	event.BatchId = poisonName
}
