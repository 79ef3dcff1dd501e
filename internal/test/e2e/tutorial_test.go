//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// sectionText returns what a page has under a heading.
func sectionText(t *testing.T, page, heading string) string {
	text, err := os.ReadFile("../../../" + page)
	_, rest, found := strings.Cut(string(text), "\n## "+heading+"\n")
	if err != nil || !found {
		t.Fatalf("%s has no section %s: %v", page, heading, err)
	}
	rest, _, _ = strings.Cut(rest, "\n## ")
	return rest
}

// section returns a page's commands under a heading, and the blocks that it shows as their output.
func section(t *testing.T, page, heading string) (script string, outputs []string) {
	for i, piece := range strings.Split(sectionText(t, page, heading), "```\n") {
		if i%2 == 1 {
			outputs = append(outputs, piece)
			continue
		}
		for _, command := range regexp.MustCompile(`(?m)^    (.*\n)`).FindAllStringSubmatch(piece, -1) {
			script += command[1]
		}
	}
	return script, outputs
}

func TestTheTutorial(t *testing.T) {
	script, outputs := section(t, "README.md", "Try it")
	// The test has built the programs, and runs the service on a free port.
	script, started := strings.CutPrefix(script, "go install ./cmd/...\ningest\n")
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Stderr = t.TempDir(), t.Output()
	cmd.Env = []string{"PATH=" + binaries + ":" + os.Getenv("PATH"), "COPPICE_NATS=" + startIngest(t, t.TempDir(), nil).nats}
	out, err := cmd.Output()
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	if !started || err != nil || len(outputs) != 1 || !strings.Contains(string(out), outputs[0]) || !strings.Contains(lines[len(lines)-1], "instances_regrown") {
		t.Errorf("%v\n%s\nshould print %q, and end with a regrowth:\n%s", err, script, outputs, out)
	}
}
