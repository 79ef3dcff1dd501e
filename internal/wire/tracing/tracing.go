// Package tracing carries W3C trace context in headers. It links OpenTelemetry's API, and none of its exporters.
package tracing

import (
	"context"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// The headers' names. NATS keeps their case, so OpenTelemetry's carrier for HTTP would miss them.
const (
	ParentHeader = "traceparent"
	StateHeader  = "tracestate"
)

// Context is the values of the two headers. Both are empty outside a trace.
type Context struct{ Parent, State string }

// From returns the trace that ctx is in.
func From(ctx context.Context) Context {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return Context{}
	}
	headers := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, headers)
	return Context{headers[ParentHeader], headers[StateHeader]}
}

// Into returns a context within the trace. One that is malformed is ignored, as the standard asks.
func (c Context) Into(ctx context.Context) context.Context {
	if c.Parent == "" {
		return ctx
	}
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{ParentHeader: c.Parent, StateHeader: c.State})
}
