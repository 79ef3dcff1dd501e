package batch

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/world"
)

// Sums are the parts of an event that set, test and add to a thing's named values.
type Sums struct {
	Values, Expect *map[string]*structpb.Value
	Add            map[string]float64
}

// IsEmpty reports whether the event neither tests nor adds.
func (s Sums) IsEmpty() bool { return len(*s.Expect)+len(s.Add) == 0 }

// Resolve tests an event's conditions against the values that a thing has now, and puts the results of its
// sums among the event's values (W2, W3). It reports false, with the issue given, if the event can't apply.
func (b *Batch) Resolve(s Sums, whose string, now world.Values) bool {
	if !b.meets(*s.Expect, whose, now) {
		return false
	}
	*s.Expect = nil
	if len(s.Add) == 0 {
		return true
	}
	if *s.Values == nil {
		*s.Values = map[string]*structpb.Value{}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Add)) {
		sum, ok := b.sum(whose, name, now[name], s.Add[name])
		if !ok {
			return false
		}
		(*s.Values)[name] = structpb.NewNumberValue(sum)
	}
	fits := b.Event.SizeVT() <= events.MaxEventBytes
	if !fits {
		_ = b.Skip(events.TooManyValues, "with the results of its sums the event would pass %d bytes; split it", events.MaxEventBytes)
	}
	return fits
}

func (b *Batch) meets(expect world.Values, whose string, now world.Values) bool {
	if !FiniteValues(expect) {
		_ = b.SkipNotFinite()
		return false
	}
	for _, name := range slices.Sorted(maps.Keys(expect)) {
		want, has := expect[name], now[name]
		if isNone(want) && isNone(has) || proto.Equal(want, has) {
			continue
		}
		_ = b.Skip(events.Unexpected, "%q of %s is %s, not %s; grant nothing for it, and decide again from what it is now",
			name, whose, spell(has), spell(want))
		return false
	}
	// Two long ids that differ only in their last digits are one number here, so the wrong owner may have passed (I12).
	name, rounded := expect.FirstRounded()
	if rounded {
		b.Warn(events.NumberRounded, "the condition on %q is met as %.17g, and so by any number near it, "+
			"since a number from 2^53 on loses its last digits; send such an id as text",
			name, expect[name].GetNumberValue())
	}
	return true
}

// sum reports false, with the issue given, if a value can't have an amount added.
func (b *Batch) sum(whose, name string, value *structpb.Value, amount float64) (sum float64, ok bool) {
	_, isNumber := value.GetKind().(*structpb.Value_NumberValue)
	held := value.GetNumberValue()
	sum = held + amount
	switch {
	case !geom.Finite(amount):
		_ = b.SkipNotFinite()
	case !isNumber && !isNone(value):
		_ = b.Skip(events.NotANumber, "%q of %s is %s, which nothing can be added to; set it to a number with values first",
			name, whose, spell(value))
	case max(math.Abs(held), math.Abs(amount), math.Abs(sum)) > world.MaxExactInteger:
		_ = b.Skip(events.SumTooLarge, "%q of %s is %s, and adding %g would lose digits; keep amounts below 2^53",
			name, whose, spell(value), amount)
	case sum < 0:
		_ = b.Skip(events.Insufficient, "%q of %s is %s, too little to add %s; grant nothing for it",
			name, whose, spellNumber(held), spellNumber(amount))
	default:
		return sum, true
	}
	return 0, false
}

func isNone(value *structpb.Value) bool {
	_, isNull := value.GetKind().(*structpb.Value_NullValue)
	return value == nil || isNull
}

// spell is for a message that is stored with its receipt, so it must be alike on every node.
func spell(value *structpb.Value) string {
	switch kind := value.GetKind().(type) {
	case *structpb.Value_NumberValue:
		return spellNumber(kind.NumberValue)
	case *structpb.Value_StringValue:
		return strconv.Quote(kind.StringValue)
	case *structpb.Value_BoolValue:
		return strconv.FormatBool(kind.BoolValue)
	default:
		return "none"
	}
}

func spellNumber(n float64) string {
	if math.Abs(n) > world.MaxExactInteger {
		return strconv.FormatFloat(n, 'g', -1, 64)
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}
