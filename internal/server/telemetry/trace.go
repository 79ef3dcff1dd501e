package telemetry

import (
	"context"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/coppice/coppice/internal/wire/tracing"
)

// Span is one step of a trace. The zero Span records nothing.
type Span struct{ span trace.Span }

// Serve begins the span of a request that came with a trace context, or without.
func (t *Telemetry) Serve(ctx context.Context, verb, world string, from tracing.Context) (context.Context, Span) {
	if t == nil || t.tracer == nil {
		return ctx, Span{}
	}
	return t.start(from.Into(ctx), "coppice "+verb, world, trace.SpanKindServer)
}

// Step begins a span within the trace of ctx, if that is being recorded.
func (t *Telemetry) Step(ctx context.Context, name, world string) (context.Context, Span) {
	if t == nil || t.tracer == nil || !trace.SpanContextFromContext(ctx).IsSampled() {
		return ctx, Span{}
	}
	return t.start(ctx, name, world, trace.SpanKindInternal)
}

func (t *Telemetry) start(ctx context.Context, name, world string, kind trace.SpanKind) (context.Context, Span) {
	ctx, span := t.tracer.Start(ctx, name, trace.WithSpanKind(kind), trace.WithAttributes(attribute.String("coppice.world", world)))
	return ctx, Span{span}
}

// Note gives the span a number, under coppice. and a name.
func (s Span) Note(name string, value uint64) {
	if s.span != nil {
		s.span.SetAttributes(attribute.Int64("coppice."+name, int64(value)))
	}
}

// End ends the span, as a failure if there is an error.
func (s Span) End(err error) {
	if s.span == nil {
		return
	}
	if err != nil {
		s.span.SetStatus(codes.Error, err.Error())
	}
	s.span.End()
}

// causes holds, for each world, the trace of its latest traced clock event, for the compactor to go on with.
type causes struct {
	mu     sync.Mutex
	worlds map[string]*cause
}

type cause struct {
	traceparent string
	// seq is the batch's last, once that is known.
	seq uint64
}

// Cause notes the trace of a batch with a clock event. It must come before the
// commit, which wakes the compactor; committed takes the seq, or 0 after a failure.
func (t *Telemetry) Cause(ctx context.Context, world string) (committed func(seq uint64)) {
	if t == nil || !trace.SpanContextFromContext(ctx).IsSampled() {
		return func(uint64) {}
	}
	c, noted := &t.causes, &cause{traceparent: tracing.From(ctx).Parent}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.worlds == nil {
		c.worlds = map[string]*cause{}
	}
	c.worlds[world] = noted
	return func(seq uint64) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if noted.seq = seq; seq == 0 && c.worlds[world] == noted {
			delete(c.worlds, world)
		}
	}
}

// CauseOf returns the traceparent of a world's clock event that isn't decided yet, or "".
func (t *Telemetry) CauseOf(world string, decided uint64) string {
	if t == nil || t.tracer == nil {
		return ""
	}
	t.causes.mu.Lock()
	defer t.causes.mu.Unlock()
	noted := t.causes.worlds[world]
	if noted == nil || noted.seq != 0 && noted.seq <= decided {
		delete(t.causes.worlds, world)
		return ""
	}
	return noted.traceparent
}
