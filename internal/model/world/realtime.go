package world

import "math"

// A world's real_time is the service's time less the world's RealOrigin, in whole milliseconds (X1). The state
// holds only the readings that were logged. The service's times here are Unix microseconds.

// farthestReading is beyond any that the clock comes to, and still fits a service's time.
const farthestReading = 2e12

// RealTime returns the latest reading of real_time as the schema has it.
func (c Clocks) RealTime() *float64 {
	if !c.HasReal {
		return nil
	}
	return &c.Real
}

// WithRealOf returns the clocks with another's real_time, which runs on when the others are replaced (X3).
func (c Clocks) WithRealOf(other Clocks) Clocks {
	c.Real = other.Real
	c.HasReal = other.HasReal
	return c
}

// RealTimeAt returns what real_time reads at a service's time. That is never less than it has read before.
func (w *World) RealTimeAt(serviceTime int64) float64 {
	milliseconds := (serviceTime - w.RealOrigin) / 1000
	return max(w.Clocks.Real, float64(milliseconds)/1000)
}

// ServiceTimeOf returns about the service's time at which real_time comes to a reading.
func (w *World) ServiceTimeOf(reading float64) int64 {
	milliseconds := math.Ceil(Reachable(reading) * 1000)
	return w.RealOrigin + int64(milliseconds)*1000
}

// OriginOf returns the RealOrigin under which real_time has a reading at a service's time.
func OriginOf(reading float64, serviceTime int64) int64 {
	return serviceTime - int64(reading*second)
}

// Reachable returns the nearest to another clock's reading that real_time can have.
func Reachable(reading float64) float64 { return min(max(reading, 0), farthestReading) }
