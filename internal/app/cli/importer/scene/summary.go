package scene

import "maps"

// Summary says what was taken from some scenes, and what was left out.
type Summary struct {
	// Instances are counted by mesh, and Actors by class.
	Instances, Actors map[string]int
	// LeftOut counts by a description in the plural, such as "cameras".
	LeftOut map[string]int
	// Matched has the filter's patterns that matched anything.
	Matched map[*Pattern]bool
}

// NewSummary returns the summary of no files.
func NewSummary() *Summary {
	return &Summary{
		Instances: map[string]int{},
		Actors:    map[string]int{},
		LeftOut:   map[string]int{},
		Matched:   map[*Pattern]bool{},
	}
}

// Add counts in other's files.
func (s *Summary) Add(other *Summary) {
	addCounts(s.Instances, other.Instances)
	addCounts(s.Actors, other.Actors)
	addCounts(s.LeftOut, other.LeftOut)
	maps.Copy(s.Matched, other.Matched)
}

func addCounts(sums, counts map[string]int) {
	for name, n := range counts {
		sums[name] += n
	}
}

// IsEmpty reports whether nothing was taken.
func (s *Summary) IsEmpty() bool { return len(s.Instances)+len(s.Actors) == 0 }
