package projection

import (
	"errors"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection/internal/batch"
)

// A few bytes of a batch can lead to a million facts, all of which are in memory
// until they are committed. So they have a bound, events.MaxBatchFactBytes. It leaves out the
// event that leads to the most, since the limits of a component bound that one,
// and any one component must be possible to clear or sync.
//
// The count depends on nothing but the facts, so every node of a cluster refuses alike.

// factOverhead is about what a fact takes in memory beyond its encoding.
const factOverhead = 400

var errTooManyFacts = errors.New("too many facts")

// factMeter adds up a batch's facts.
type factMeter struct {
	// total is the bytes of all facts, present those of the event being decided, and largest the most of any event.
	total, present, largest int
}

func (m *factMeter) add(fact *events.Event) error {
	size := fact.SizeVT() + factOverhead
	m.total += size
	m.present += size
	m.largest = max(m.largest, m.present)
	if m.total-m.largest > events.MaxBatchFactBytes {
		return errTooManyFacts
	}
	return nil
}

// runWithinBound is run for a batch that may pass the bound. It then leaves the world as it was.
// That takes a freeze, which other batches are spared.
func runWithinBound(w *world.World, source Source, sent *events.Batch, time int64) (Outcome, error) {
	before := w.Freeze()
	var meter factMeter
	var index int
	outcome, err := run(w, source, sent.Shard, sent.Events, time, func(b *batch.Batch) error {
		index = b.Index
		meter.present = 0
		log := b.Log
		defer func() { b.Log = log }()
		b.Log = func(fact *events.Event) error {
			if err := meter.add(fact); err != nil {
				return err
			}
			return log(fact)
		}
		return decide(b)
	})
	if !errors.Is(err, errTooManyFacts) {
		return outcome, err
	}
	*w = *before.Thaw()
	refusal := events.Errorf(events.TooLarge, "events[%d]: the batch leads to more than %d MiB of facts besides those of "+
		"its largest event; send each large clear or sync in a batch of its own", index, events.MaxBatchFactBytes>>20)
	refusal.Index = new(uint32(index))
	return Outcome{Refusal: refusal}, nil
}
