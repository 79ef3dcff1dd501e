package cli

import "github.com/spf13/cobra"

func (a *app) analyticsCommands() []*cobra.Command { return nil }
