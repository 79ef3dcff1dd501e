//go:build examples

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// tutorialStep matches a file to write, some output, or a command.
var tutorialStep = regexp.MustCompile("(?ms)^Write `(\\S+)`:\n\n```\\w+\n(.*?)^```$|^```\n(.*?)^```$|^    ([^\n]*\n)")

// tutorialScript returns what a reader does under a heading, and the output that it shows.
func tutorialScript(t *testing.T, heading string) (script, output string) {
	for _, step := range tutorialStep.FindAllStringSubmatch(sectionText(t, "docs/tutorial.md", heading), -1) {
		if step[1] != "" {
			script += fmt.Sprintf("cat >%s <<'END'\n%sEND\n", step[1], step[2])
		}
		output += step[3]
		script += step[4]
	}
	return script, output
}

// It needs what the tutorial says that it needs.
func TestTheClientsTutorial(t *testing.T) {
	checkout, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	for name, heading := range map[string]string{"cpp": "In C++", "csharp": "In C#"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The test runs the service, on a free port.
			service := startIngest(t, t.TempDir(), nil)
			world, _ := tutorialScript(t, "Make a world")
			world, started := strings.CutPrefix(world, "ingest\n")
			game, want := tutorialScript(t, heading)
			cmd := shell(t, t.TempDir(), world+strings.ReplaceAll(game, "http://127.0.0.1:8422", service.http), service)
			cmd.Env = append(cmd.Env, "PATH="+binaries+":"+os.Getenv("PATH"), "COPPICE="+checkout)
			// No build server may outlive the test.
			cmd.Env = append(cmd.Env, "MSBUILDDISABLENODEREUSE=1", "UseSharedCompilation=false")
			cmd.Env = append(cmd.Env, "DOTNET_CLI_TELEMETRY_OPTOUT=1")
			out, err := cmd.Output()
			if !started || err != nil || want == "" || !strings.HasSuffix(string(out), want) {
				t.Errorf("%v\nthe tutorial should end with\n%s\nbut prints\n%s", err, want, out)
			}
		})
	}
}
