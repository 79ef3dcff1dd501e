package codec

import (
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
)

// manyEvents returns a batch with many copies of some events, and its bytes.
func manyEvents(t *testing.T, f Format, list ...string) (*events.Batch, []byte) {
	t.Helper()
	batch := new(events.Batch)
	text := batchOf(strings.Join(slices.Repeat(list, requestArenas.maxReused/2), ", "))
	if err := protojson.Unmarshal(text, batch); err != nil {
		t.Fatal(err)
	}
	data, err := f.Marshal(batch)
	if err != nil {
		t.Fatal(err)
	}
	return batch, data
}

func decodeInto(t *testing.T, arena *Arena, f Format, data []byte, want *events.Batch) *events.Batch {
	t.Helper()
	got := new(events.Batch)
	if err := arena.Unmarshal(f, data, got); err != nil || !proto.Equal(got, want) {
		t.Fatalf("the arena gives %v, %v", got, err)
	}
	return got
}

type placed interface {
	GetActor() string
	GetAt() []float64
}

func instanceOf(event *events.Event) placed {
	switch body := event.Body.(type) {
	case *events.Event_InstanceRemoved:
		return body.InstanceRemoved
	case *events.Event_InstanceChanged:
		return body.InstanceChanged
	case *events.Event_InstanceAdded:
		return body.InstanceAdded
	default:
		return event.GetInstancesRegrown().Instances[0]
	}
}

func TestAPointerKeptIntoAnArenaShowsPoison(t *testing.T) {
	if benchmarking() {
		t.Skip("arenas are not poisoned while benchmarks run")
	}
	const regrowth = `{"instances_regrown": {"instances": [{"actor": "A", "at": [1, 2, 3], "undoes": "3"}]}}`
	for format, list := range map[Format][]string{JSON: usual, Protobuf: append([]string{regrowth}, usual...)} {
		want, data := manyEvents(t, format, list...)
		arena := NewArena()
		batch := decodeInto(t, arena, format, data, want)
		var instances []placed
		var places [][]float64
		for _, event := range batch.Events {
			instances = append(instances, instanceOf(event))
			places = append(places, instanceOf(event).GetAt())
		}
		arena.Release()

		// The poison must outlast the next request.
		next := NewArena()
		decodeInto(t, next, format, data, want)
		for i, event := range batch.Events {
			if instances[i].GetActor() != poisonName || !math.IsNaN(places[i][0]) {
				t.Fatalf("%s: events[%d] still has the instance %v at %v", format, i, instances[i], places[i])
			}
			if event.GetInstancesRegrown() == nil && event.Level != poisonName {
				t.Fatalf("%s: events[%d] still has the level %q", format, i, event.Level)
			}
		}
		next.Release()
	}
}

func TestPoisonSparesWhatMayBeKept(t *testing.T) {
	want, data := manyEvents(t, Protobuf, usual...)
	arena := newPoisoningArena()
	batch := decodeInto(t, arena, Protobuf, data, want)
	playTime := batch.Events[0].PlayTime
	custom := batch.Events[1].GetInstanceChanged().Custom
	arena.Release()
	if *playTime != 15 || !slices.Equal(custom, []float32{0.1}) {
		t.Errorf("the play time is %v, and the custom values are %v", *playTime, custom)
	}
}

// Every other test gets arenas that poison, so this one covers those that the service uses.
func TestAnArenaThatIsUsedAgainKeepsNothingOfTheLastMessage(t *testing.T) {
	const timed = `{"level": "L", "instance_removed": {"at": [7, 8, 9], "mesh": "M", "removed_at": 5}}`
	arena := requestArenas.newArena()
	var firsts []*events.Event
	for _, event := range []string{timed, timed, usual[0]} {
		want, data := manyEvents(t, Protobuf, event)
		batch := decodeInto(t, arena, Protobuf, data, want)
		firsts = append(firsts, batch.Events[0])
		batch.Events[0].Seq = 1
		arena.reset()
	}
	if firsts[1] != firsts[2] {
		t.Error("the third message didn't get the memory of the second")
	}
}
