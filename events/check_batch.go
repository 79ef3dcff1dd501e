package events

import (
	"cmp"

	"github.com/oklog/ulid/v2"
)

// Check returns an *Error unless the batch is well formed and every event
// belongs to verb. The error names the event and the field at fault.
func (x *Batch) Check(verb string) error {
	f := cmp.Or(checkKnown(x.unknownFields), checkID(x.Id), checkName("shard", x.Shard), checkOptionalHash("design", x.Design))
	if f != nil {
		return f.err()
	}
	if len(x.Events) == 0 {
		return faultf("events", "is empty; a batch holds at least one").err()
	}
	return checkEvents(x.Events, verb)
}

// Check returns an *Error unless the decision is well formed.
func (x *Decision) Check() error {
	if f := cmp.Or(checkKnown(x.unknownFields), checkOptionalHash("design", x.Design)); f != nil {
		return f.err()
	}
	if f := checkFinite("due_at", x.GetDueAt()); f != nil {
		return f.err()
	}
	return checkEvents(x.Events, "decide")
}

func checkID(id string) *fault {
	if _, err := ulid.ParseStrict(id); err != nil {
		return faultf("id", "%.40q is not a ULID: use 26 characters of Crockford's base 32, new for each batch", id)
	}
	return nil
}

func checkEvents(list []*Event, verb string) error {
	if len(list) > MaxBatchEvents {
		return tooLargef("events", "%d are more than a batch's %d; split it", len(list), MaxBatchEvents).err()
	}
	for i, event := range list {
		f := event.check()
		if f == nil && event.Verb() != verb {
			f = faultf(event.Type(), "belongs to the %s verb, not to %s", event.Verb(), verb)
		}
		if f != nil {
			err := f.at("events", i).asError()
			err.Index = new(uint32(i))
			return err
		}
	}
	return nil
}
