// Package spelling finds the name that a mistyped one was meant to be.
package spelling

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name that differs least, or "" if none is alike. Letter case counts for nothing.
func Nearest(name string, known []string) string {
	name = strings.ToLower(name)
	nearest := ""
	least := len(name)/3 + 1
	for _, other := range known {
		distance := levenshtein.ComputeDistance(name, strings.ToLower(other))
		if distance < least || distance == least && (nearest == "" || other < nearest) {
			nearest = other
			least = distance
		}
	}
	return nearest
}
