package ingest

import (
	"context"

	"github.com/coppice/coppice/internal/service"
)

// retain trims one store's history by options.Retain until ctx ends.
func (s *Service) retain(context.Context, Options, *service.Service) {}
