package cli_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/coppice/coppice/bus/embedded"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/test/long"
)

// service is a real service that can be stopped, and started again at the same address.
type service struct {
	t       *testing.T
	options ingest.Options
	url     string
	stop    func()
}

func startService(t *testing.T) *service {
	s := &service{t: t, options: ingest.Options{Data: t.TempDir(), Listen: "127.0.0.1:0"}}
	s.start()
	s.options.Listen = strings.TrimPrefix(s.url, "nats://")
	return s
}

func (s *service) start() {
	running, err := ingest.Start(s.options)
	if err != nil {
		s.t.Fatal(err)
	}
	s.url, s.stop = running.URL(), sync.OnceFunc(func() {
		if err := running.Close(); err != nil {
			s.t.Error(err)
		}
	})
	s.t.Cleanup(s.stop)
}

// call is one run of the command. The hooks are called at each write to their stream.
type call struct {
	url, args, stdin   string
	onStdout, onStderr func()
}

type outcome struct {
	status         int
	stdout, stderr string
}

type hookedWriter struct {
	strings.Builder
	hook func()
}

func (w *hookedWriter) Write(p []byte) (int, error) {
	if w.hook != nil {
		defer w.hook()
	}
	return w.Builder.Write(p)
}

func (c call) run(ctx context.Context) outcome {
	stdout, stderr := hookedWriter{hook: c.onStdout}, hookedWriter{hook: c.onStderr}
	status := cli.Process{
		Stdin: strings.NewReader(c.stdin), Stdout: &stdout, Stderr: &stderr,
		Getenv: func(name string) string { return map[string]string{"COPPICE_NATS": c.url}[name] },
	}.Run(ctx, strings.Fields(c.args))
	return outcome{status, stdout.String(), stderr.String()}
}

// want checks the status, and that the output of both streams matches a pattern.
func (c call) want(t *testing.T, status int, pattern string) outcome {
	t.Helper()
	got := c.run(t.Context())
	if got.status != status || !regexp.MustCompile(pattern).MatchString(got.stdout+got.stderr) {
		t.Fatalf("coppice %s: want status %d and %s, got %d and:\n%.2000s", c.args, status, pattern, got.status, got.stdout+got.stderr)
	}
	return got
}

// deadEnd is the address of a listener that hangs up on every caller.
func deadEnd(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return "nats://" + listener.Addr().String()
}

func TestWrongUsage(t *testing.T) {
	url := deadEnd(t)
	const push = "design push - --world w --level L "
	for args, want := range map[string]string{
		"design":                              "give a command: bind, forget, kept, pull, push",
		"show":                                `required flag\(s\) "world" not set`,
		"show --world Demo":                   "is not a world's name",
		"show --world w --at 01/02/2026":      "is ambiguous",
		"show --world w --at 1 --slot s":      "none of the others can be",
		"publish --world w":                   "give a file",
		"slots compare a --world w":           "give the slot to compare it with",
		"slots safe --world w":                "did you mean save",
		"design push - --level L":             "give --world or --all-worlds",
		"design push - --world w":             "give --level",
		"design push . --world w --level L":   "--level is for one file",
		push + "--world a.b":                  "is not a world's name",
		push + "--replace":                    "--replace is for a folder",
		push + "--unit yard":                  "is not a unit",
		push + "--up x":                       "use y or z",
		push + "--map height=h":               "is not something that a column can give",
		push + "--map x=a,x=b":                "x is given two columns",
		push + "--rename tree:a=b":            "is not KIND:OLD=NEW",
		push + "--rename mesh:a=b=c":          "can be split in two ways",
		"design bind 9f2c --world w":          "is not a hash",
		"design pull --world w --format xlsx": "is not a format",
	} {
		call{url: url, args: args}.want(t, 2, `^coppice: .*`+want+`.* --help\)\n$`)
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	listed := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	var visit func(path string)
	visit = func(path string) {
		help := call{args: path + " --help"}.want(t, 0, `Examples:\n.*coppice `).stdout
		for _, match := range listed.FindAllStringSubmatch(help, -1) {
			if name := match[1]; name != "help" && name != "completion" {
				visit(path + " " + name)
			}
		}
	}
	visit("")
}

func TestNoServiceIsOneLine(t *testing.T) {
	long.Test(t)
	call{url: deadEnd(t), args: "worlds"}.want(t, 1, `^coppice: cannot reach NATS at .*--nats\n$`)

	bare, err := embedded.Start(embedded.Options{Listen: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	defer bare.Close()
	// The patience is for a service that went away, not for one that was never there.
	call{url: bare.URL(), args: "publish - --world w --patience 24h", stdin: tick(1)}.
		want(t, 1, `^coppice: Unavailable: no Coppice service answers.*\n$`)
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestLostOutputIsAFailure(t *testing.T) {
	process := cli.Process{Stdout: fullDisk{}, Stderr: io.Discard, Getenv: func(string) string { return "" }}
	if status := process.Run(t.Context(), []string{"version"}); status != 1 {
		t.Errorf("got status %d", status)
	}
}

func tick(seconds int) string {
	return fmt.Sprintf(`{"clock_advanced": {"play_time": %d}}`+"\n", seconds)
}

// threeBatches gets a warning after its first batch, which tests use to step in.
var threeBatches = `{"slot_deleted": {"slot": "none"}}` + "\n" + tick(1) + tick(2) + tick(3)

func TestPublishRidesOutARestart(t *testing.T) {
	s := startService(t)
	restart := sync.OnceFunc(func() { s.stop(); s.start() })
	call{url: s.url, args: "publish - --world w", stdin: threeBatches, onStderr: restart}.want(t, 0, "published 4 events in 3 batches")
	call{url: s.url, args: "log --world w"}.want(t, 0, `^.*play_time=1\n.*play_time=2\n.*play_time=3\n$`)
}

func TestPublishSaysHowFarItGot(t *testing.T) {
	s := startService(t)
	call{url: s.url, args: "publish - --world w --patience 1ms", stdin: threeBatches, onStderr: s.stop}.
		want(t, 1, `stdin:3: Unavailable.*; 2 of 4 events are published, those on lines 3 to 3 may be too, and none after\n$`)
}

func TestFollowGoesOnThroughARestart(t *testing.T) {
	s := startService(t)
	call{url: s.url, args: "publish - --world w", stdin: tick(1)}.want(t, 0, "")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	steps := []func(){func() {
		s.stop()
		s.start()
		call{url: s.url, args: "publish - --world w", stdin: tick(2)}.want(t, 0, "")
	}, interrupt}
	got := call{url: s.url, args: "log --world w --follow", onStdout: func() { steps[0](); steps = steps[1:] }}.run(ctx)
	if got.status != 0 || !regexp.MustCompile(`^.*play_time=1\n.*play_time=2\n$`).MatchString(got.stdout) {
		t.Errorf("got %+v", got)
	}
}

func TestAPushThatIsCutOffChangesNothing(t *testing.T) {
	s := startService(t)
	const push = "design push - --world w --level L --mesh Pine"
	call{url: s.url, args: push, stdin: "x,y\n1,2"}.want(t, 0, "bound w at seq 1")
	ctx, interrupt := context.WithCancel(t.Context())
	// The warning about the unread column comes between reading and sending.
	if got := (call{url: s.url, args: push, stdin: "x,y,age\n3,4,5", onStderr: interrupt}).run(ctx); got.status != 1 {
		t.Errorf("got %+v", got)
	}
	call{url: s.url, args: "design pull --world w --format csv"}.want(t, 0, `\n1,2,0,Pine`)
}

// Everything here is larger than a message, and so travels in pages or batches.
func TestALargeLevel(t *testing.T) {
	long.Test(t)
	const trees, felled = 25_000, events.MaxBatchEvents + 1
	var table, fellings strings.Builder
	table.WriteString("x,y,mesh\n")
	for i := range trees {
		fmt.Fprintf(&table, "%d,0.5,Pine\n", i*10)
		if i < felled {
			fmt.Fprintf(&fellings, `{"level":"L","instance_removed":{"actor":"Foliage","component":"Pine","at":[%d,0.5,0]}}`+"\n", i*10)
		}
	}
	url := startService(t).url
	pushed := call{url: url, args: "design push - --world w --level L", stdin: table.String()}.want(t, 0, "^L: 25000 instances")
	pulled := call{url: url, args: "design pull --world w"}.want(t, 0, "")
	sameDesign, _, _ := strings.Cut(pushed.stdout, "\n")
	call{url: url, args: "design push - --world copy --level L", stdin: pulled.stdout}.want(t, 0, "^"+sameDesign)

	call{url: url, args: "publish - --world w", stdin: fellings.String()}.want(t, 0, "^published 10001 events in 2 batches; w is at seq 10002\n$")
	for args, record := range map[string]string{"show": "    removed ", "log": " instance_removed "} {
		if got := strings.Count(call{url: url, args: args + " --world w"}.want(t, 0, "").stdout, record); got != felled {
			t.Errorf("%s lists %d removals", args, got)
		}
	}
}
