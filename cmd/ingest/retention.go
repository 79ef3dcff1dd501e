package main

import (
	"github.com/spf13/pflag"

	"github.com/coppice/coppice/internal/ingest"
)

func addRetentionFlags(*pflag.FlagSet, *ingest.Options) {}
