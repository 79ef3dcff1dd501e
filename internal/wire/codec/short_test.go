package codec

import (
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
)

var usual = []string{
	`{"level": "Café", "player": "p7", "play_time": 1.5e1, "instance_removed": {"actor": "A", "component": "C", "at": [1, -0.5, 3], "nth": 2, "added": true}}`,
	`{"instance_changed": {"at": [1, 2, 3], "to": [4, 5, 6], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1], "custom": [0.1]}}`,
	`{"instance_added": {"at": [1, 2, 3], "custom": [3e38]}}`,
}

var unusual = []string{
	`{"clock_advanced": {"play_time": 1}}`, `{"player": "a\"b]", "instanceRemoved": {"at": ["1", 2, 3]}}`, `null`, `{}`,
	`{"instance_removed": {"at": [1, 2, 3], "mesh": "M", "removed_at": 0, "origin": "7"}}`, `{"instance_removed": {"at": [1, 2]}}`,
	`{"instance_removed": {"at": [01, 2, 3]}}`, `{"instance_removed": {"at": [1, 2, 3], "nth": 1.0, "scale": [1]}}`, `{"level": "a", "level": "b"}`,
	`{"instance_added": {"at": [1, 2, 3], "added": true}}`, `{"instance_added": {"at": [1, 2, 3], "custom": [4e38]}}`, `{"instance_changed": {"at": [1, 2, 3], "values": {"a": 1}}}`,
	`{"instances_regrown": {"cause": "regrowth", "instances": [{"actor": "A", "at": [1, 2, 3], "undoes": "300"}]}}`, `{"level": "x",}`,
}

func batchOf(event string) []byte {
	return []byte(`{"id": "01KB", "epoch": "3", "shard": "s", "events": [` + event + `, ` + usual[0] + `], "settle": true}`)
}

func TestUsualEventsGoTheShortWay(t *testing.T) {
	for _, event := range usual {
		var batch events.Batch
		if err := protojson.Unmarshal(batchOf(event), &batch); err != nil {
			t.Fatal(err)
		}
		encoded, err := batch.Events[0].MarshalVT()
		m := maker{names: new(names)}
		m.fromJSON(&text{data: []byte(event)})
		if err != nil || len(m.removals.given)+len(m.changes.given)+len(m.additions.given) == 0 || m.fromProtobuf(encoded) == nil {
			t.Errorf("%s goes the long way: %v", event, err)
		}
	}
}

func FuzzShortJSON(f *testing.F) {
	for _, event := range append(usual, unusual...) {
		f.Add(batchOf(event))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var short, long events.Batch
		if m := (maker{names: new(names)}); !m.shortJSON(data, &short) {
			return
		}
		if err := protojson.Unmarshal(data, &long); err != nil || !proto.Equal(&short, &long) {
			t.Fatalf("the short way gives %v, and protojson %v, %v", &short, &long, err)
		}
	})
}

func FuzzShortProtobuf(f *testing.F) {
	for _, event := range append(usual, unusual...) {
		if batch := new(events.Batch); protojson.Unmarshal(batchOf(event), batch) == nil {
			data, _ := batch.MarshalVT() // It has just been decoded.
			f.Add(data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var short, long events.Batch
		if Protobuf.Unmarshal(data, &short) != nil {
			if proto.Unmarshal(data, &long) == nil && new(events.Batch).UnmarshalVT(data) == nil {
				t.Fatalf("the short way refuses %v", &long)
			}
		} else if err := long.UnmarshalVT(data); err != nil || !proto.Equal(&short, &long) {
			t.Fatalf("the short way gives %v, and the generated code %v, %v", &short, &long, err)
		}
	})
}
