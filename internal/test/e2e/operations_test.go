//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/coppice/coppice/internal/test/servicetest"
)

// runSteps runs the commands under a heading of docs/operations.md in a new folder, each line in a shell of its own,
// and returns what they printed.
func runSteps(t *testing.T, heading string) (printed string) {
	t.Helper()
	script, _ := section(t, "docs/operations.md", heading)
	s := steps{t: t, dir: t.TempDir()}
	for line := range strings.Lines(script) {
		printed += s.take(line)
	}
	return printed
}

// steps is an operator's terminal. It starts ingest on free ports, and signals no other process.
type steps struct {
	t       *testing.T
	dir     string
	service *daemon
	// exported is the environment after the last export.
	exported []string
	// isReloading is set from a SIGHUP until a command shows that it has had its effect.
	isReloading bool
}

func (s *steps) take(line string) (printed string) {
	var err error
	switch words := strings.Fields(line); {
	case strings.HasPrefix(line, "# Stop ingest"):
		stopCleanly(s.t, s.service)
	case words[0] == "ingest":
		inDir := func(cmd *exec.Cmd) error {
			cmd.Dir = s.dir
			return cmd.Start()
		}
		args := slices.Concat(words[1:], []string{"--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"})
		s.service = startWith(s.t, inDir, "ingest", args...)
	case line == "pkill -HUP -x ingest\n":
		err = s.service.Process.Signal(syscall.SIGHUP)
		s.isReloading = true
	case words[0] == "export":
		var all string
		all, err = s.run(strings.ReplaceAll(line, ":4222", ":"+s.service.port()) + "env")
		s.exported = strings.Split(strings.TrimSpace(all), "\n")
	case s.isReloading:
		servicetest.Eventually(s.t, "this succeeds: "+line, func() bool {
			printed, err = s.run(line)
			return err == nil
		})
		s.isReloading = false
	default:
		printed, err = s.run(line)
	}
	if err != nil {
		s.t.Fatalf("%s%v\n%s", line, err, printed)
	}
	return printed
}

func (s *steps) run(line string) (string, error) {
	cmd := exec.CommandContext(s.t.Context(), "sh", "-ec", line)
	cmd.Dir = s.dir
	cmd.Env = []string{"PATH=" + binaries + ":" + os.Getenv("PATH")}
	if s.service != nil {
		cmd.Env = append(cmd.Env, "COPPICE_NATS="+s.service.nats, "COPPICE_URL="+s.service.http)
	}
	cmd.Env = append(cmd.Env, s.exported...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestTheStepsOfARotation(t *testing.T) {
	t.Parallel()
	if printed := runSteps(t, "Rotate a secret and the certificate"); !strings.Contains(printed, "Authorization Violation") {
		t.Errorf("the old secret should be refused:\n%s", printed)
	}
}

func TestTheStepsOverManyRealms(t *testing.T) {
	t.Parallel()
	const heading = "Act on many realms, and see who did"
	_, outputs := section(t, "docs/operations.md", heading)
	printed := runSteps(t, heading)
	if !strings.Contains(printed, outputs[0]) || strings.Count(printed, `"ticket 812"`) != 2 {
		t.Errorf("they should print %q, and list two rollbacks:\n%s", outputs[0], printed)
	}
}

func TestListenBeatsTheCommandsVariable(t *testing.T) {
	t.Parallel()
	other := startBroker(t, "-p", "-1")
	exporting := func(cmd *exec.Cmd) error {
		cmd.Env = append(cmd.Env, "COPPICE_NATS="+other.nats)
		return cmd.Start()
	}
	if own := startWith(t, exporting, "ingest", "--data", t.TempDir(), "--http", "", "--listen", "127.0.0.1:0"); own.nats == other.nats {
		t.Error("ingest has gone by the variable")
	}
	if guest := startWith(t, exporting, "ingest", "--data", t.TempDir(), "--http", ""); guest.nats != other.nats {
		t.Errorf("without --listen, ingest is at %s", guest.nats)
	}
}

func TestAGroupCanReadWhatAccessInitWrites(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "keys")
	if out, err := program(t, "coppice", "access", "init", dir, "--group", "no-such-group").CombinedOutput(); err == nil {
		t.Errorf("an unknown group is taken: %s", out)
	}
	if out, err := program(t, "coppice", "access", "init", dir, "--group", strconv.Itoa(os.Getgid())).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	for name, want := range map[string]os.FileMode{".": 0o755, "coppice.crt": 0o644, "coppice.key": 0o640, "access.yaml": 0o640, "nats.conf": 0o640} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want the mode %o", name, info, err, want)
		}
	}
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
