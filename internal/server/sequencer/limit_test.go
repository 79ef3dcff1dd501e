package sequencer

import (
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
)

func TestTheWorldsInMemoryAreBounded(t *testing.T) {
	rs := residents{worlds: map[string]*resident{}, limit: 2}
	a, b := rs.hold("a"), rs.hold("b")
	if _, err := rs.admit("c"); !client.HasCode(err, events.Overloaded) {
		t.Fatalf("a third world, while two are in use: %v", err)
	}
	rs.release(b)
	rs.release(a)
	if _, err := rs.admit("c"); err != nil || len(rs.worlds) != 2 || rs.worlds["a"] != a {
		t.Errorf("the least recently used should have made room: %v, %v", rs.worlds, err)
	}
}
