package typed

import (
	"testing"

	"github.com/coppice/coppice/events"
)

func FuzzAPlaceThatIsReadCanBeSearched(f *testing.F) {
	f.Add("100,200", "500")
	f.Add("[1, 2, 3]", "0")
	f.Add("-1e13,0,1e13,5", "1e13")
	f.Fuzz(func(t *testing.T, place, radius string) {
		near, _ := Near(place, radius)
		box, _ := Box(place)
		for _, shape := range []*events.Shape{near, box} {
			if err := (&events.Filter{Only: &events.Selection{Shapes: []*events.Shape{shape}}}).Check(); shape != nil && err != nil {
				t.Fatalf("%q within %q: %v", place, radius, err)
			}
		}
	})
}
