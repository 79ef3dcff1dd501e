package rows

import (
	"bytes"
	"math"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

func TestARemovalsDetailIsWhatReflectionGives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		removal := &events.InstanceRemoved{
			Actor: "Foliage", Nth: rapid.Uint32().Draw(t, "nth"), Added: rapid.Bool().Draw(t, "added"), Origin: rapid.Uint64().Draw(t, "origin"),
			Id: rapid.Ptr(rapid.Int32(), true).Draw(t, "id"), RemovedAt: rapid.Ptr(rapid.Float64Range(0.001, 1e12), true).Draw(t, "removed_at"),
		}
		if fast, plain := removalDetail(removal), rest(removal); fast != plain {
			t.Fatalf("%s, want %s", fast, plain)
		}
	})
	if fields := new(events.InstanceRemoved).ProtoReflect().Descriptor().Fields().Len(); fields != 13 {
		t.Errorf("a removal has %d fields now; give removalDetail the new one", fields)
	}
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
