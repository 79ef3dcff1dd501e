// Package spelling finds the name that a mistyped one was meant to be.
package spelling

import (
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

// Nearest returns the known name that differs least, or "" if none is alike.
// Letter case and the Unicode form count for nothing.
func Nearest(name string, known []string) string {
	name = strings.ToLower(norm.NFC.String(name))
	nearest := ""
	least := len(name)/3 + 1
	for _, other := range known {
		distance := levenshtein.ComputeDistance(name, strings.ToLower(norm.NFC.String(other)))
		if distance < least || distance == least && (nearest == "" || other < nearest) {
			nearest = other
			least = distance
		}
	}
	return nearest
}
