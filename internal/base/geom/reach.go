package geom

import "math"

// Reach is how far a place may be from another and still count as the same. The zero Reach takes only that place.
type Reach struct {
	// Distance is the radius of a sphere.
	Distance float64
	// Height counts only if it is greater. The reach is then a column of that radius, which goes so far up and down.
	Height float64
}

// Anywhere reaches every place.
var Anywhere = Reach{Distance: math.Inf(1)}

func (r Reach) isColumn() bool { return r.Height > r.Distance }

// Around returns bounds that hold all that is within reach of some others.
func (r Reach) Around(b Bounds) Bounds {
	margin := Vec{r.Distance, r.Distance, max(r.Distance, r.Height)}
	return Bounds{Min: b.Min.sub(margin), Max: b.Max.add(margin)}
}

// Between returns a measure of how far apart two places are, and whether they are within reach. It is the same in both
// directions, to the bit.
func (r Reach) Between(a, b Vec) (measure float64, within bool) { return r.measure(a.sub(b)) }

// measure is the square of a gap's length. In a column, the whole height weighs as much as the radius does, so that
// of two stems on raised ground each finds its own.
func (r Reach) measure(gap Vec) (measure float64, within bool) {
	limit := float64(r.Distance * r.Distance)
	if !r.isColumn() {
		measure = gap.dot(gap)
		return measure, measure <= limit
	}
	across := Vec{gap[0], gap[1]}
	within = across.dot(across) <= limit && math.Abs(gap[2]) <= r.Height
	gap[2] = float64(gap[2]*r.Distance) / r.Height
	return gap.dot(gap), within
}
