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
	"github.com/coppice/coppice/internal/model/design"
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
			if random.IntN(10) == 0 {
				event.Level = "Meadow"
			}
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
		must(t, err)
		records = append(records, Record{Events: uint64(each), Bytes: data})
	}
	return records
}

const trees = 20_000

func treeAt(n int) []float64 { return []float64{float64(n) / 7, float64(n) / 3, 0.1} }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// forest returns designs in which the level Forest has the trees, and a place of zeros.
func forest(t testing.TB) Designs {
	oaks := &events.Component{Name: "Oak", Instances: []*events.Instance{{At: []float64{0, 0, 0}}}}
	for n := range trees {
		oaks.Instances = append(oaks.Instances, &events.Instance{At: treeAt(n)})
	}
	level, levelData, err := design.Encode(&events.Design{Actors: []*events.Actor{{Components: []*events.Component{oaks}}}})
	must(t, err)
	hash, data, err := design.Encode(&events.Manifest{Levels: map[string]string{"Forest": level.String()}})
	must(t, err)
	blobs := map[design.Hash][]byte{level: levelData, hash: data}
	manifest, err := design.NewLibrary(func(hash design.Hash) ([]byte, error) { return blobs[hash], nil }).Manifest(hash)
	must(t, err)
	list, err := manifest.PlaceList("Forest")
	must(t, err)
	return func(level string) (*design.PlaceList, error) {
		if level == "Meadow" {
			return nil, nil
		}
		return list, nil
	}
}

func encode(w *Writer, designs Designs, records []Record) []byte {
	w.Reset(designs)
	for _, record := range records {
		w.Add(record)
	}
	return w.AppendTo(nil)
}

func checkRoundTrip(t interface{ Fatalf(string, ...any) }, w *Writer, designs Designs, want []Record) {
	// The reader has been used before, and none of what it had may show.
	var r Reader
	_, _ = r.Read(encode(w, designs, []Record{{Bytes: bytes.Repeat([]byte{0xff}, 4096)}}), designs)
	got, err := r.Read(encode(w, designs, want), designs)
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
		if treat.role != asString {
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
		case wireType == 2 && treat.inner != nil:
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
	designs := forest(t)
	checkRoundTrip(t, &w, designs, play(t, 5, 300))
	rapid.Check(t, func(t *rapid.T) {
		var records []Record
		for range rapid.IntRange(0, 20).Draw(t, "records") {
			data := append([]byte{8, 1}, anyMessage(t, recordLayout)...)
			// A near copy tempts the fast path.
			near := bytes.Clone(data)
			near[rapid.IntRange(0, len(near)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
			records = append(records, Record{Events: rapid.Uint64().Draw(t, "events"), Bytes: data}, Record{Bytes: near})
		}
		checkRoundTrip(t, &w, designs, records)
	})
}

func FuzzRoundTrip(f *testing.F) {
	designs := forest(f)
	sound := play(f, 1, 5)[0].Bytes
	for at := 1; at < len(sound); at++ {
		changed := bytes.Clone(sound)
		changed[at] ^= 1 << (at % 8)
		f.Add(sound[:at], changed)
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		if len(first) > 0 && len(second) > 0 && len(first)+len(second) <= MaxBytes {
			checkRoundTrip(t, new(Writer), designs, []Record{{1, first}, {2, second}})
		}
	})
}

func TestOnlyNumbersNeedTheirDesign(t *testing.T) {
	errGone := errors.New("the design is gone")
	gone := func(string) (*design.PlaceList, error) { return nil, errGone }
	records := play(t, 6, 100)
	checkRoundTrip(t, new(Writer), gone, records)

	spelled := encode(new(Writer), gone, records)
	numbered := encode(new(Writer), forest(t), records)
	if 2*len(numbered) > len(spelled) {
		t.Errorf("%d bytes with numbers, and %d without", len(numbered), len(spelled))
	}
	if _, err := new(Reader).Read(numbered, gone); !errors.Is(err, errGone) {
		t.Errorf("without the design: %v", err)
	}
	if _, err := new(Reader).Read(numbered, func(string) (*design.PlaceList, error) { return nil, nil }); !errors.Is(err, ErrMalformed) {
		t.Errorf("without the level: %v", err)
	}
}

func FuzzRead(f *testing.F) {
	designs := forest(f)
	sound := encode(new(Writer), designs, play(f, 2, 5))
	for at := range sound {
		changed := bytes.Clone(sound)
		changed[at] ^= 1 << (at % 8)
		f.Add(changed)
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		records, err := new(Reader).Read(encoded, designs)
		if err != nil && !errors.Is(err, ErrMalformed) {
			t.Fatal(err)
		}
		checkRoundTrip(t, new(Writer), designs, records)
	})
}

func TestColumnsThatAreCutShortAreRefused(t *testing.T) {
	designs := forest(t)
	sound := encode(new(Writer), designs, play(t, 2, 5))
	for size := range sound {
		if _, err := new(Reader).Read(sound[:size], designs); !errors.Is(err, ErrMalformed) {
			t.Fatalf("%d bytes of %d: %v", size, len(sound), err)
		}
	}
}

func TestMalformedColumnsAreRefused(t *testing.T) {
	// sound is one record, "a" and a name of two bytes.
	sound := func() *Writer {
		return &Writer{table: table{
			records:   []byte{1, 3},
			templates: dictionary{entries: []byte{3, 1, 2, byte(fromNames), 3, 'a'}, uses: []byte{0}},
			names:     dictionary{entries: []byte{0, 'b', 'c'}, uses: []byte{0}},
		}}
	}
	if records, err := new(Reader).Read(sound().AppendTo(nil), nil); err != nil || string(records[0].Bytes) != "abc" {
		t.Fatalf("%v, %v", records, err)
	}
	for name, spoil := range map[string]func(*table){
		"a size beyond the limit":      func(t *table) { t.records = protowire.AppendVarint([]byte{1}, 1<<40) },
		"an empty record":              func(t *table) { t.records = []byte{1, 3, 1, 0} },
		"more bytes than the size":     func(t *table) { t.records[1] = 2 },
		"fewer bytes than the size":    func(t *table) { t.records[1] = 4 },
		"an unknown template":          func(t *table) { t.templates.uses[0] = 1 },
		"a hole beyond its piece":      func(t *table) { t.templates.entries[2] = 3 },
		"a source of a later format":   func(t *table) { t.templates.entries[3] = byte(fromPlaces + 1) },
		"a place of two bytes":         func(t *table) { t.templates.entries[3] = byte(fromPlaces) },
		"an unknown name":              func(t *table) { t.names.uses[0] = 1 },
		"a beginning that no name had": func(t *table) { t.names.entries = []byte{1, 'c'} },
		"a value without a hole":       func(t *table) { t.values[fromStrings] = []byte{0} },
	} {
		w := sound()
		spoil(&w.table)
		if _, err := new(Reader).Read(w.AppendTo(nil), nil); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	designs := forest(b)
	records := play(b, 6, 100)
	var w Writer
	for b.Loop() {
		encode(&w, designs, records)
	}
}

func BenchmarkRead(b *testing.B) {
	designs := forest(b)
	encoded := encode(new(Writer), designs, play(b, 6, 100))
	var r Reader
	for b.Loop() {
		_, err := r.Read(encoded, designs)
		must(b, err)
	}
}
