package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/internal/base/program"
)

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print this program's version", Example: "  coppice version"}
	asJSON := jsonFlag(cmd)

	cmd.RunE = func(*cobra.Command, []string) error {
		build := struct {
			Version  string `json:"version"`
			Go       string `json:"go"`
			Platform string `json:"platform"`
		}{program.Version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
		if *asJSON {
			return a.printSummary(build)
		}
		a.printf("coppice %s, %s, %s", build.Version, build.Go, build.Platform)
		return nil
	}
	return cmd
}
