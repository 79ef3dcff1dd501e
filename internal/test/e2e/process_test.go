package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/coppice/coppice/internal/test/servicetest"
)

// binaries is the folder of the programs under test.
var binaries string

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		fmt.Println("skipped: these tests build the programs; leave out -short to run them")
		return
	}
	dir, err := os.MkdirTemp("", "coppice-e2e")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It is in the temporary folder.
	binaries = dir
	if out, err := exec.Command("go", "build", "-o", dir, "../../../cmd/...", "github.com/nats-io/nats-server/v2").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

func program(t testing.TB, name string, args ...string) *exec.Cmd {
	if !filepath.IsAbs(name) {
		name = filepath.Join(binaries, name)
	}
	cmd := exec.CommandContext(t.Context(), name, args...)
	// The developer's own variables must not point a test at another service.
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "COPPICE_") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	return cmd
}

// daemon is a running ingest or compactor.
type daemon struct {
	*exec.Cmd
	nats, http string
	// logged is closed when the process has closed its log.
	logged chan struct{}
}

var readyLine = regexp.MustCompile(`msg=ready nats=(\S+)(?: http=(\S+))?|Listening for client connections on (\S+)`)

// routine are the lines that every start, kill and jump of a clock brings, and that would hide the others.
var routine = regexp.MustCompile(`\[INF\]|level=INFO|lost NATS|cannot reply|connection reset|has no quorum|` +
	`cannot relay|broken pipe|log is ahead of this machine's clock|clock has jumped`)

// start runs a program until it says that it is ready. It is killed at the end of the test.
func start(t testing.TB, name string, args ...string) *daemon {
	t.Helper()
	return startWith(t, (*exec.Cmd).Start, name, args...)
}

// startWith is start for a command that begin sets up further, and starts.
func startWith(t testing.TB, begin func(*exec.Cmd) error, name string, args ...string) *daemon {
	t.Helper()
	d, before := launch(t, begin, name, args...)
	if d.nats == "" {
		t.Fatalf("%s did not start:\n%s", name, before)
	}
	return d
}

// launch is start for a program that may end before it is ready, and then has no address. It returns its log so far.
func launch(t testing.TB, begin func(*exec.Cmd) error, name string, args ...string) (*daemon, string) {
	t.Helper()
	d := &daemon{Cmd: program(t, name, args...), logged: make(chan struct{})}
	log, err := d.StderrPipe()
	if err == nil {
		err = begin(d.Cmd)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.kill)
	lines, before := bufio.NewScanner(log), ""
	for d.nats == "" && lines.Scan() {
		if match := readyLine.FindStringSubmatch(lines.Text()); match != nil {
			d.nats, d.http = cmp.Or(match[1], "nats://"+match[3]), match[2]
		}
		before += lines.Text() + "\n"
	}
	go func() {
		defer close(d.logged)
		for lines.Scan() {
			if _, quiet := t.(*testing.B); !quiet && !routine.Match(lines.Bytes()) {
				fmt.Fprintln(t.Output(), filepath.Base(name)+":", lines.Text())
			}
		}
	}()
	return d, before
}

// startIngest runs ingest on a data folder: at a free port, or at that of an earlier one.
func startIngest(t testing.TB, data string, earlier *daemon, args ...string) *daemon {
	t.Helper()
	listen := "127.0.0.1:0"
	if earlier != nil {
		listen = strings.TrimPrefix(earlier.nats, "nats://")
	}
	return start(t, "ingest", append([]string{"--data", data, "--listen", listen, "--http", "127.0.0.1:0"}, args...)...)
}

// startBroker runs a real nats-server on loopback.
func startBroker(t testing.TB, args ...string) *daemon {
	t.Helper()
	return start(t, "nats-server", append([]string{"-a", "127.0.0.1"}, args...)...)
}

func (d *daemon) port() string { return d.nats[strings.LastIndex(d.nats, ":")+1:] }

func (d *daemon) kill() {
	_ = d.Process.Kill() // It may have ended already.
	_ = d.wait()
}

func (d *daemon) wait() error {
	<-d.logged
	return d.Wait()
}

// coppice runs a command that must succeed, and returns what it printed.
func (d *daemon) coppice(t testing.TB, stdin []byte, args ...string) []byte {
	t.Helper()
	cmd := program(t, "coppice", append(args, "--nats", d.nats)...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("coppice %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return out
}

func (d *daemon) awaitDecided(t testing.TB, world string) {
	servicetest.AwaitDecided(t, servicetest.Connect(t, d.nats), world)
}
