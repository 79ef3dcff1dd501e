package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// tally counts a run's faults by their kind.
type tally map[string]int

func (t tally) total() int {
	sum := 0
	for _, count := range t {
		sum += count
	}
	return sum
}

func (t tally) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d faults:", t.total())
	for _, kind := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(&text, "\n%6d  %s", t[kind], kind)
	}
	return text.String()
}
