package rows

import (
	"bytes"
	"math"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// fill gives some fields of a message any values, whichever fields it has. A field that usualDetail lacks thus shows.
func fill(t *rapid.T, m protoreflect.Message) {
	fields := m.Descriptor().Fields()
	for _, i := range rapid.SliceOfN(rapid.IntRange(0, fields.Len()-1), 0, 4).Draw(t, "fields") {
		switch field := fields.Get(i); {
		case field.IsMap():
			value := protoreflect.ValueOfFloat64(1)
			if field.MapValue().Message() != nil {
				value = protoreflect.ValueOfMessage(structpb.NewBoolValue(true).ProtoReflect())
			}
			m.Mutable(field).Map().Set(protoreflect.ValueOfString("k").MapKey(), value)
		case field.IsList():
			for range rapid.IntRange(1, 3).Draw(t, "length") {
				m.Mutable(field).List().Append(anyValue(t, field))
			}
		case field.Message() != nil:
			m.Mutable(field)
		default:
			m.Set(field, anyValue(t, field))
		}
	}
}

func anyValue(t *rapid.T, field protoreflect.FieldDescriptor) protoreflect.Value {
	return protoreflect.ValueOf(map[protoreflect.Kind]*rapid.Generator[any]{
		protoreflect.BoolKind:   rapid.Bool().AsAny(),
		protoreflect.Int32Kind:  rapid.Int32().AsAny(),
		protoreflect.Uint32Kind: rapid.Uint32().AsAny(),
		protoreflect.Uint64Kind: rapid.Uint64().AsAny(),
		protoreflect.FloatKind:  rapid.OneOf(rapid.Float32(), rapid.Float32Range(0.01, 100)).AsAny(),
		protoreflect.DoubleKind: rapid.OneOf(rapid.Float64(), rapid.Float64Range(0.01, 100)).AsAny(),
		protoreflect.StringKind: rapid.Just("text").AsAny(),
		protoreflect.EnumKind:   rapid.Just(protoreflect.EnumNumber(1)).AsAny(),
	}[field.Kind()].Draw(t, string(field.Name())))
}

func TestAUsualDetailIsWhatReflectionGives(t *testing.T) {
	for _, kind := range []codec.Message{
		new(events.InstanceRemoved), new(events.InstanceAdded), new(events.InstanceChanged), new(events.UndoneChange),
	} {
		usual := 0
		rapid.Check(t, func(t *rapid.T) {
			for range 10 {
				body := proto.CloneOf(kind)
				fill(t, body.ProtoReflect())
				fast, ok := usualDetail(body)
				if plain := rest(body); ok && fast != plain {
					t.Fatalf("%s, want %s", fast, plain)
				}
				if fast != "" {
					usual++
				}
			}
		})
		if usual == 0 {
			t.Errorf("no %T is usual", kind)
		}
	}
}

func TestATimeHasItsLayout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := time.UnixMicro(rapid.Int64Range(-1e15, 1e17).Draw(t, "time")).UTC()
		if got, want := string(appendTime(nil, at)), `"`+at.Format(TimeLayout)+`"`; got != want {
			t.Fatalf("%s, want %s", got, want)
		}
	})
}

func FuzzALineReadsBackAsItsRow(f *testing.F) {
	f.Add("p7", 1.5, uint64(12))
	f.Add("\"\\\n\x1b[2J\u2028\u202e🌲", -4.3e8, uint64(1)<<53)
	f.Add("", 1e-300, uint64(0))
	f.Fuzz(func(t *testing.T, text string, number float64, seq uint64) {
		if math.IsNaN(number) || math.IsInf(number, 0) {
			number = 0 // The checks let none into the log.
		}
		text = strings.ToValidUTF8(text, "?")
		row := &events.Row{World: "w", Seq: seq, Time: timestamppb.New(time.UnixMicro(1)), Player: text, Detail: text, X: &number, Matched: new(seq%2 == 0)}
		line, back := AppendLine(nil, row), new(events.Row)
		if err := codec.JSON.Unmarshal(line, back); err != nil || !proto.Equal(row, back) {
			t.Fatalf("%s reads as %v, %v", line, back, err)
		}
		if bytes.ContainsAny(line[:len(line)-1], "\n\r\x1b\u2028\u202e") {
			t.Fatalf("%q holds a control", line)
		}
	})
}
