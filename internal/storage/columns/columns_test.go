package columns

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/stored"
)

// play returns some batches of all that the layout knows, and of something that it doesn't.
func play(t testing.TB, batches, each int) []Record {
	random := rand.New(rand.NewPCG(1, 0))
	var records []Record
	for batch := range batches {
		record := &stored.Record{Seq: uint64(1 + batch*each), Time: 1e15, Shard: "eu-1", Epoch: 1}
		for i := range each {
			event := &events.Event{Level: "Forest", Player: fmt.Sprint("player-", random.IntN(20))}
			at := treeAt(random.IntN(trees))
			switch i % 10 {
			case 0:
				added := &events.InstanceAdded{Actor: "Foliage", Component: "Oak", At: []float64{random.Float64(), 2, 3}}
				event.Body = &events.Event_InstanceAdded{InstanceAdded: added}
			case 1:
				changed := &events.InstanceChanged{Actor: "Foliage", Component: "Oak", At: at, Custom: []float32{1}}
				event.Body = &events.Event_InstanceChanged{InstanceChanged: changed}
			case 2:
				entry := &events.UndoneChange{Actor: "Foliage", Component: "Oak", At: at, Mesh: "SM_Oak", Undoes: 300}
				regrowth := &events.ChangesUndone{Cause: 1, Instances: []*events.UndoneChange{entry, entry, entry}}
				event.Body = &events.Event_InstancesRegrown{InstancesRegrown: regrowth}
			case 3:
				event.Body = &events.Event_ClockAdvanced{ClockAdvanced: &events.ClockAdvanced{GameTime: new(7.0)}}
			default:
				removed := &events.InstanceRemoved{Actor: "Foliage", Component: "Oak", At: at, RemovedAt: new(7.0)}
				event.Body = &events.Event_InstanceRemoved{InstanceRemoved: removed}
			}
			record.Events = append(record.Events, event)
		}
		data, err := record.MarshalVT()
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, Record{Events: uint64(each), Bytes: data})
	}
	return records
}

const trees = 100_000

func treeAt(n int) []float64 { return []float64{float64(n) / 7, float64(n) / 3, 0.1} }

func encode(w *Writer, records []Record) []byte {
	w.Reset()
	for _, record := range records {
		w.Add(record)
	}
	return w.AppendTo(nil)
}

func checkRoundTrip(t interface{ Fatalf(string, ...any) }, w *Writer, want []Record) {
	got, err := Read(encode(w, want))
	same := func(a, b Record) bool { return a.Events == b.Events && bytes.Equal(a.Bytes, b.Bytes) }
	if err != nil || !slices.EqualFunc(got, want, same) {
		t.Fatalf("got  %x, %v\nwant %x", got, err, want)
	}
}

// anyVarint draws a varint that is now and then longer than it need be.
func anyVarint(t *rapid.T, v uint64) []byte {
	data := protowire.AppendVarint(nil, v)
	if rapid.IntRange(0, 30).Draw(t, "padding") == 30 {
		data[len(data)-1] |= 0x80
		data = append(data, 0)
	}
	return data
}

// anyMessage draws the layout's fields in any order and of any type, and now and then bytes that are no field.
func anyMessage(t *rapid.T, fields layout) (message []byte) {
	numbers := []uint64{0, 9, 130, 1 << 40}
	for number, treat := range fields {
		if treat.role != plain {
			numbers = append(numbers, uint64(number), uint64(number))
		}
	}
	for range rapid.IntRange(0, 5).Draw(t, "fields") {
		number := rapid.SampledFrom(numbers).Draw(t, "number")
		wireType := rapid.SampledFrom([]uint64{2, 2, 2, 2, 2, 2, 2, 2, 2, 0, 0, 1, 5, 3}).Draw(t, "type")
		message = append(message, anyVarint(t, number<<3|wireType)...)
		size := rapid.SampledFrom([]int{placeBytes, 0, 1, 8, 127, 128}).Draw(t, "size")
		value := bytes.Repeat([]byte{rapid.Byte().Draw(t, "byte")}, size)
		switch treat := fields.of(protowire.Number(number)); {
		case wireType == 0:
			value = anyVarint(t, rapid.Uint64().Draw(t, "varint"))
		case wireType == 1:
			value = slices.Concat(value, make([]byte, 8))[:8]
		case wireType == 2 && treat.role == nested:
			value = anyMessage(t, treat.inner)
		}
		if wireType == 2 {
			message = append(message, anyVarint(t, uint64(len(value)))...)
		}
		message = append(message, value...)
	}
	return message
}

func TestAnyRecordsComeBackBitForBit(t *testing.T) {
	var w Writer
	checkRoundTrip(t, &w, play(t, 5, 300))
	rapid.Check(t, func(t *rapid.T) {
		var records []Record
		for range rapid.IntRange(0, 20).Draw(t, "records") {
			data := append([]byte{8, 1}, anyMessage(t, recordLayout)...)
			records = append(records, Record{Events: rapid.Uint64().Draw(t, "events"), Bytes: data})
		}
		checkRoundTrip(t, &w, records)
	})
}

func FuzzRoundTrip(f *testing.F) {
	sound := play(f, 1, 5)[0].Bytes
	f.Add(sound, sound)
	for at := 1; at < len(sound); at++ {
		changed := bytes.Clone(sound)
		changed[at] ^= 1 << (at % 8)
		f.Add(sound[:at], changed)
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		if len(first) > 0 && len(second) > 0 && len(first)+len(second) <= MaxBytes {
			checkRoundTrip(t, new(Writer), []Record{{1, first}, {2, second}})
		}
	})
}

func FuzzRead(f *testing.F) {
	sound := encode(new(Writer), play(f, 2, 5))
	for at := range sound {
		changed := bytes.Clone(sound)
		changed[at] ^= 1 << (at % 8)
		f.Add(changed)
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		records, err := Read(encoded)
		size, _ := protowire.ConsumeVarint(encoded)
		for _, record := range records {
			size -= uint64(len(record.Bytes))
		}
		if err == nil && size != 0 || err != nil && !errors.Is(err, ErrMalformed) {
			t.Fatalf("%d bytes are missing, and the error is %v", size, err)
		}
	})
}

func TestColumnsThatAreCutShortAreRefused(t *testing.T) {
	sound := encode(new(Writer), play(t, 2, 5))
	for size := range sound {
		if _, err := Read(sound[:size]); !errors.Is(err, ErrMalformed) {
			t.Fatalf("%d bytes of %d: %v", size, len(sound), err)
		}
	}
}

func TestFewBytesCannotAskForMuch(t *testing.T) {
	for name, c := range map[string]struct {
		size  int
		shape []byte
	}{
		"a size beyond the limit": {1 << 40, appendStep(nil, opText, 0, []byte("a"))},
		"endless messages":        {MaxBytes, appendStep(nil, opMessages, 1<<62, []byte("a"))},
		"more than the size":      {1, appendStep(nil, opText, 0, []byte("ab"))},
		"a step without output":   {1, appendStep(appendStep(nil, opText, 0, nil), opText, 0, []byte("a"))},
		"an op of a later format": {1, appendStep(nil, opMessages+1, 0, []byte("a"))},
	} {
		w := Writer{size: c.size}
		w.table.events = []byte{1}
		w.shapes[0].use(&w.table.shapes[0], c.shape)
		if _, err := Read(w.AppendTo(nil)); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s: %v", name, err)
		}
	}

	w := Writer{size: MaxBytes}
	w.table.events = []byte{1}
	for depth := range depths {
		w.shapes[depth].use(&w.table.shapes[depth], appendStep(nil, opMessages, 1, []byte("a")))
	}
	if _, err := Read(w.AppendTo(nil)); !errors.Is(err, ErrMalformed) {
		t.Errorf("nesting beyond the last depth: %v", err)
	}
}

func BenchmarkWrite(b *testing.B) {
	records := play(b, 6, 100)
	var w Writer
	for b.Loop() {
		encode(&w, records)
	}
}

func BenchmarkRead(b *testing.B) {
	encoded := encode(new(Writer), play(b, 6, 100))
	for b.Loop() {
		if _, err := Read(encoded); err != nil {
			b.Fatal(err)
		}
	}
}
