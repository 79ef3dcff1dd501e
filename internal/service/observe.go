package service

import (
	"context"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/sequencer"
)

// observe begins the record of a request, which end finishes.
func (s *Service) observe(ctx context.Context, _ Request) (_ context.Context, end func(*events.Error)) {
	return ctx, func(*events.Error) {}
}

// submit gives a write its place in the order, and returns once it is on disk.
func (s *Service) submit(_ context.Context, w *sequencer.Write) (*events.Receipt, error) {
	return s.order.Submit(w)
}
