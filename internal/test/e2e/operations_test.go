//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// runSteps runs the commands under a heading of docs/operations.md in a new folder, each line in a shell of its own,
// and returns what they printed. A line that begins with ingest starts that on free ports, and "# Stop ingest" ends it.
func runSteps(t *testing.T, heading string) (printed string) {
	t.Helper()
	script, _ := section(t, "docs/operations.md", heading)
	dir := t.TempDir()
	var service *daemon
	for line := range strings.Lines(script) {
		switch words := strings.Fields(line); {
		case strings.HasPrefix(line, "# Stop ingest"):
			stopCleanly(t, service)
		case words[0] == "ingest":
			inDir := func(cmd *exec.Cmd) error {
				cmd.Dir = dir
				return cmd.Start()
			}
			args := slices.Concat(words[1:], []string{"--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"})
			service = startWith(t, inDir, "ingest", args...)
		default:
			cmd := exec.CommandContext(t.Context(), "sh", "-ec", line)
			cmd.Dir = dir
			cmd.Env = []string{"PATH=" + binaries + ":" + os.Getenv("PATH")}
			if service != nil {
				cmd.Env = append(cmd.Env, "COPPICE_NATS="+service.nats, "COPPICE_URL="+service.http)
			}
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%s%v\n%s", line, err, out)
			}
			printed += string(out)
		}
	}
	return printed
}

func stopCleanly(t *testing.T, service *daemon) {
	t.Helper()
	if err := service.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := service.wait(); err != nil {
		t.Fatal(err)
	}
}
