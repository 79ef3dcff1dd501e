package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
)

// The plain forms are derived from the schema, so that they show new fields and events unasked.

// How much of a list a line shows.
const (
	mostMessages = 3
	mostScalars  = 16
)

// describe gives a message's fields as name=value, in the schema's order.
func describe(m protoreflect.Message, except ...protoreflect.Name) string {
	var parts []string
	for _, field := range setFields(m) {
		if !slices.Contains(except, field.Name()) {
			parts = append(parts, string(field.Name())+"="+describeField(field, m.Get(field)))
		}
	}
	return strings.Join(parts, " ")
}

func setFields(m protoreflect.Message) []protoreflect.FieldDescriptor {
	var set []protoreflect.FieldDescriptor
	for fields, i := m.Descriptor().Fields(), 0; i < fields.Len(); i++ {
		if m.Has(fields.Get(i)) {
			set = append(set, fields.Get(i))
		}
	}
	return set
}

func describeField(field protoreflect.FieldDescriptor, value protoreflect.Value) string {
	var parts []string
	switch {
	case field.IsMap():
		for key, item := range value.Map().Range {
			parts = append(parts, word(key.String())+"="+describeValue(field.MapValue(), item))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, " ") + "}"
	case field.IsList():
		list, most := value.List(), mostScalars
		if field.Message() != nil {
			most = mostMessages
		}
		for i := range min(list.Len(), most) {
			parts = append(parts, describeValue(field, list.Get(i)))
		}
		if list.Len() > most {
			parts = append(parts, fmt.Sprintf("… %d in all", list.Len()))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return describeValue(field, value)
}

func describeValue(field protoreflect.FieldDescriptor, value protoreflect.Value) string {
	switch v := value.Interface().(type) {
	case string:
		return word(v)
	case float64:
		return number(v)
	case []byte:
		return describeBytes(v)
	case protoreflect.EnumNumber:
		if choice := field.Enum().Values().ByNumber(v); choice != nil {
			return string(choice.Name())
		}
	case protoreflect.Message:
		switch known := v.Interface().(type) {
		case *timestamppb.Timestamp:
			return moment(known)
		case *structpb.Value:
			if text, ok := known.Kind.(*structpb.Value_StringValue); ok {
				return strconv.Quote(text.StringValue)
			}
			return strings.Replace(fmt.Sprint(known.AsInterface()), "<nil>", "null", 1)
		}
		return "{" + describe(v) + "}"
	}
	return value.String()
}

// word quotes a name that could be taken for more or less than one word.
func word(name string) string {
	if name == "" || strings.ContainsAny(name, ` ="{}[],`) {
		return strconv.Quote(name)
	}
	return name
}

// number keeps every digit, since places are keys that people copy.
func number(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

func describePlace(at []float64) string {
	return "[" + number(at[0]) + ", " + number(at[1]) + ", " + number(at[2]) + "]"
}

type amount struct {
	n  int
	of string
}

// tallyOf lists the amounts that aren't 0.
func tallyOf(ifNone string, amounts []amount) string {
	var parts []string
	for _, a := range amounts {
		if a.n > 0 {
			parts = append(parts, strconv.Itoa(a.n)+" "+a.of)
		}
	}
	return cmp.Or(strings.Join(parts, ", "), ifNone)
}

func optionalNumber(v *float64) string {
	if v == nil {
		return "-"
	}
	return number(*v)
}

func moment(t *timestamppb.Timestamp) string {
	if t == nil {
		return "-"
	}
	return clock.Format(t.AsTime())
}

func describeWhen(t *timestamppb.Timestamp, seq uint64) string {
	return fmt.Sprintf("%s (seq %d)", moment(t), seq)
}

// shortHash is enough to tell designs apart by eye; --json has all of it.
func shortHash(hash string) string {
	if hash == "" {
		return "-"
	}
	return fmt.Sprintf("%.12s", hash)
}

func count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func describeIssue(issue *events.Issue) string {
	text := issue.Code
	if issue.Component != "" {
		text += " in " + word(issue.Actor) + "/" + word(issue.Component)
	} else if issue.Actor != "" {
		text += " in " + word(issue.Actor)
	}
	if issue.Count > 0 {
		text += " (" + strconv.FormatUint(issue.Count, 10) + ")"
	}
	return text + ": " + issue.Message
}
