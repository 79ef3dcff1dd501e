package geom

import "math"

// stripWidth, in centimetres, is about a player's base.
const stripWidth = 1024

// A prefix holds the strip and y in whole centimetres. Places beyond either's range share its last value.
const (
	yBits     = 40
	stripBits = 64 - yBits
)

// Strip numbers the bands that run along y, from 0. Places are ordered strip by strip, so those of a region lie in a few runs.
type Strip int32

// StripOf returns the strip that x lies in.
func StripOf(x float64) Strip { return Strip(biased(x/stripWidth, stripBits)) }

// Prefix returns a number that never falls as the places rise, for one in this strip.
func (s Strip) Prefix(y float64) uint64 { return uint64(s)<<yBits | biased(y, yBits) }

// biased counts whole numbers from the least that fits so many bits.
func biased(v float64, bits int) uint64 {
	half := float64(uint64(1) << (bits - 1))
	return uint64(min(max(math.Floor(v), -half), half-1) + half)
}

// CompareInStrip orders two places of one strip by y, x and z.
func CompareInStrip(a, b Vec) int {
	switch {
	case a[1] < b[1]:
		return -1
	case a[1] > b[1]:
		return 1
	}
	return a.Compare(b)
}
