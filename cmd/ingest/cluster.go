package main

import (
	"github.com/spf13/pflag"

	"github.com/coppice/coppice/internal/cluster"
)

func addClusterFlags(*pflag.FlagSet, *cluster.Options) {}
