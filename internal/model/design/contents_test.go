package design

import (
	"runtime"
	"testing"

	"github.com/coppice/coppice/events"
)

func TestContentsAreDecodedOnceAndHandedOutAsCopies(t *testing.T) {
	s := newShelf(t)
	pines := &events.Component{Name: "Pines", Mesh: "SM_Pine", Instances: []*events.Instance{{At: []float64{1, 2, 3}}}}
	hash := s.stage(&events.Design{Actors: []*events.Actor{{Name: "Forest", Components: []*events.Component{pines}}}})

	first, err := s.Contents(hash)
	s.must(err)
	fetched := s.fetched
	first.Instances("Forest", "Pines")[0].At[0] = 99

	second, err := s.Contents(hash)
	s.must(err)
	if s.fetched != fetched {
		t.Errorf("the design was fetched again: %d bytes, then %d", fetched, s.fetched)
	}
	if x := second.Instances("Forest", "Pines")[0].At[0]; x != 1 {
		t.Errorf("x = %v after a caller changed its copy, want 1", x)
	}
	if !second.Has("Forest", "Pines") || second.Has("Forest", "Oaks") {
		t.Error("want Forest/Pines, and no Forest/Oaks")
	}
	runtime.KeepAlive(first)
}
