// Package telemetry records traces and metrics with OpenTelemetry.
package telemetry

// Telemetry records nothing if it is nil.
type Telemetry struct{}
