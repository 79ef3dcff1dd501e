package cow

import (
	"slices"
	"testing"
)

func TestAJournalTellsOnlyWhatItKnows(t *testing.T) {
	noted := func(j Journal[int], entries ...int) Journal[int] {
		for _, entry := range entries {
			Note(&j, entry, 4)
		}
		return j
	}
	first := noted(Journal[int]{}, 1, 2)
	second := noted(first, 3, 4)
	branch := noted(first, 30, 40)
	third := noted(second, 5, 6, 7)

	for name, c := range map[string]struct {
		later, earlier Journal[int]
		want           []int
	}{
		"itself":                    {second, second, []int{}},
		"the next copy":             {second, first, []int{3, 4}},
		"after some were forgotten": {third, second, []int{5, 6, 7}},
		"too far behind":            {third, first, nil},
		"backwards":                 {first, second, nil},
		"a second branch":           {branch, first, nil},
		"across branches":           {third, branch, nil},
		"two that are empty":        {},
	} {
		if got, ok := c.later.Since(c.earlier); ok != (c.want != nil) || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, %t, want %v", name, got, ok, c.want)
		}
	}
}
