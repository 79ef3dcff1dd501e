package design

import (
	"runtime"
	"testing"
)

func TestOnlyALargeDesignThatIsPlayedComesWithItsTables(t *testing.T) {
	for _, c := range []struct {
		instances         int
		expectsPlay, want bool
	}{{manyInstances, true, true}, {manyInstances, false, false}, {100, true, false}} {
		// Each case has its own instances, since equal ones would share their numbering.
		described := forest(c.instances, 3)
		if c.expectsPlay {
			described = forest(c.instances, 4)
		}
		library, hash := stage(t, described)
		if c.expectsPlay {
			library.ExpectPlay()
		}
		level, err := library.Level(hash)
		if err != nil {
			t.Fatal(err)
		}
		runtime.GC()
		places := library.placeLists.peek(hash)
		hasPlaces := places != nil && places.slots != nil
		isNumbered := level.Actor("Foliage").Component("Pines").numbering != nil
		if hasPlaces != c.want || isNumbered != c.want {
			t.Errorf("%+v: it has its places: %t, and its numbers: %t", c, hasPlaces, isNumbered)
		}
	}
}
