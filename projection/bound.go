package projection

import (
	"errors"

	"github.com/coppice/coppice/events"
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

// decide is [decide] with each fact counted.
func (m *factMeter) decide(b *batch.Batch) error {
	m.present = 0
	log := b.Log
	defer func() { b.Log = log }()
	b.Log = func(fact *events.Event) error {
		if err := m.add(fact); err != nil {
			return err
		}
		return log(fact)
	}
	return decide(b)
}

func tooManyFacts(index int) *events.Error {
	return events.Errorf(events.TooLarge, "events[%d]: the batch leads to more than %d MiB of facts besides those of "+
		"its largest event; send each large clear or sync in a batch of its own", index, events.MaxBatchFactBytes>>20)
}
