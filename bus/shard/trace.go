package shard

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// maxLinks is OpenTelemetry's own default.
const maxLinks = 128

// noteTrace remembers the trace of a call that joins the batch.
func (b *batch) noteTrace(ctx context.Context) {
	if caller := trace.SpanContextFromContext(ctx); caller.IsSampled() && len(b.traces) < maxLinks {
		b.traces = append(b.traces, caller)
	}
}

// publishing begins a batch's span, which does nothing unless the game has set a tracer
// provider. It is in the trace of the batch's first traced call, and linked to the others'.
func (c *Client) publishing(b *batch) (_ context.Context, end func(error)) {
	ctx, links := c.life, []trace.Link(nil)
	for i, caller := range b.traces {
		if i == 0 {
			ctx = trace.ContextWithSpanContext(ctx, caller)
		} else {
			links = append(links, trace.Link{SpanContext: caller})
		}
	}
	ctx, span := otel.Tracer("github.com/coppice/coppice/bus/shard").Start(ctx, "coppice publish", trace.WithSpanKind(trace.SpanKindClient),
		trace.WithLinks(links...), trace.WithAttributes(attribute.String("coppice.world", c.options.World)))
	return ctx, func(err error) {
		if err != nil {
			span.SetStatus(codes.Error, err.Error())
		}
		span.End()
	}
}
