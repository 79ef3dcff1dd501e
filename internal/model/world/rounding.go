package world

import "math"

// MaxExactInteger is the last whole number that no other one is rounded to in a float64.
const MaxExactInteger = 1<<53 - 1

// FirstRounded returns the first name, in their order, whose number is too large to be surely the one
// that was meant (I12). Numbers are float64 on the wire, so the digits are gone before any code here sees them.
func (v Values) FirstRounded() (first string, found bool) {
	for name, value := range v {
		if math.Abs(value.GetNumberValue()) > MaxExactInteger && (!found || name < first) {
			first = name
			found = true
		}
	}
	return first, found
}
