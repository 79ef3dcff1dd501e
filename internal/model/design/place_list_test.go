package design

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
)

func storedPlaceAt(x float64) *StoredPlace {
	var place StoredPlace
	binary.LittleEndian.PutUint64(place[:], math.Float64bits(x))
	return &place
}

func componentAt(xs ...float64) *events.Component {
	component := new(events.Component)
	for _, x := range xs {
		component.Instances = append(component.Instances, &events.Instance{At: []float64{x, 0, 0}, Scale: []float32{1, 2, 3}})
	}
	return component
}

// The log holds these numbers, so this test's expectations must never change.
func TestInstancesAreNumberedAsTheyAreStored(t *testing.T) {
	blobs := map[Hash][]byte{}
	store := func(m proto.Message) string {
		hash, data, err := Encode(m)
		if err != nil {
			t.Fatal(err)
		}
		blobs[hash] = data
		return hash.String()
	}
	actor := func(name string, components ...*events.Component) *events.Actor {
		return &events.Actor{Name: name, Components: components}
	}
	minusZero := math.Copysign(0, -1)
	var many []float64
	for i := range 1000 {
		many = append(many, float64(100+i))
	}
	level := store(&events.Design{
		Actors: []*events.Actor{actor("B", componentAt(9, 7), componentAt(9)), actor("A", componentAt(minusZero))},
		Parts: []string{
			store(&events.Design{Actors: []*events.Actor{actor("B", componentAt(0))}}),
			store(&events.Design{Actors: []*events.Actor{actor("A", componentAt(many...))}}),
		},
	})
	library := NewLibrary(func(hash Hash) ([]byte, error) { return blobs[hash], nil })
	manifest, err := library.Manifest(ParseHash(store(&events.Manifest{Levels: map[string]string{"L": level}})))
	if err != nil {
		t.Fatal(err)
	}
	list, err := manifest.PlaceList("L")
	if err != nil {
		t.Fatal(err)
	}

	var places []*StoredPlace
	var want []int
	for number, x := range append([]float64{9, 7, 9, minusZero, 0}, many...) {
		if got := list.Place(uint64(number)); got == nil || *got != *storedPlaceAt(x) {
			t.Fatalf("instance %d is at %x, want %v", number, got, x)
		}
		places = append(places, storedPlaceAt(x), storedPlaceAt(x+0.5))
		want = append(want, number, -1)
	}
	want[2*2] = 0 // The first instance at a place gives it its number.
	if got := list.AppendNumbers(nil, places); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if list.Place(1005) != nil {
		t.Error("there is a place after the last")
	}
}
