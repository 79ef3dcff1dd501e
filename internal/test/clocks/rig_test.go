// Package clocks_test runs the service and its commands on machines whose clocks are wrong.
package clocks_test

import (
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/bus/embedded"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/test/servicetest"
)

const day = 24 * time.Hour

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a service on a machine of its own.
type rig struct {
	*servicetest.Service
	t       *testing.T
	machine *servicetest.Machine
	log     *transcript
}

// start runs a service whose clock is ahead by so much.
func start(t *testing.T, options ingest.Options, ahead time.Duration) *rig {
	r := &rig{t: t, machine: new(servicetest.Machine), log: new(transcript)}
	r.machine.SetAhead(ahead)
	options.Clock = r.machine.Read
	options.HTTP = "127.0.0.1:0"
	r.Service = servicetest.Start(t, options)
	return r
}

// restart starts the service again with its clock ahead by so much, and keeps the log of that run.
func (r *rig) restart(ahead time.Duration) {
	r.Stop()
	r.machine.SetAhead(ahead)
	r.log = new(transcript)
	everything := &slog.HandlerOptions{Level: slog.LevelDebug}
	r.Options.Log = slog.New(slog.NewTextHandler(io.MultiWriter(r.log, r.t.Output()), everything))
	r.Resume()
}

// newCluster returns a function that gives the options of each node of a new cluster.
func newCluster(t *testing.T) func(node string) ingest.Options {
	broker, err := embedded.Start(embedded.Options{Listen: "127.0.0.1:0", StoreDir: t.TempDir()})
	must(t, err)
	t.Cleanup(broker.Close)
	return func(node string) ingest.Options {
		joining := cluster.Options{On: true, Node: node, Partitions: 1, Replicas: 1}
		return ingest.Options{NATS: broker.URL(), Cluster: joining}
	}
}

// send writes one event, from a shard whose clock says sent.
func (r *rig) send(world string, sent time.Time) error {
	event := servicetest.Event(r.t, `{"game_record_set": {"key": "%s", "data": "AQID"}}`, ulid.Make())
	batch := &events.Batch{Id: ulid.MustNewDefault(sent).String(), Shard: "s", Events: []*events.Event{event}}
	_, err := r.Client.Write(r.t.Context(), world, batch)
	return err
}

// write writes one event, from a shard whose clock is right.
func (r *rig) write(world string) {
	r.t.Helper()
	must(r.t, r.send(world, r.machine.True()))
}

// times returns the time of each event that a world has.
func (r *rig) times(world string) (times []time.Time) {
	r.t.Helper()
	for _, event := range servicetest.Log(r.t, r.Client, world, 0) {
		times = append(times, event.Time.AsTime())
	}
	return times
}

// wantNotAhead checks that a world has so many events, and none with a time that is still to come.
func (r *rig) wantNotAhead(world string, count int) {
	r.t.Helper()
	times := r.times(world)
	if len(times) != count || times[count-1].After(r.machine.True()) {
		r.t.Fatalf("want %d events in %s, none after %v; got %v", count, world, r.machine.True(), times)
	}
}

// run runs a command on this machine, whose clock is right, and returns all that it prints.
func (r *rig) run(wantStatus int, args ...string) string {
	r.t.Helper()
	output := new(transcript)
	variables := map[string]string{"COPPICE_NATS": r.URL()}
	process := cli.Process{Stdout: output, Stderr: output, Getenv: func(name string) string { return variables[name] }}
	status := process.Run(r.t.Context(), args)
	if status != wantStatus {
		r.t.Fatalf("coppice %v ends with %d:\n%s", args, status, &output.text)
	}
	return output.text.String()
}

func (r *rig) wantSaid(output, words string) {
	r.t.Helper()
	if !strings.Contains(output, words) {
		r.t.Errorf("want %q in:\n%s", words, output)
	}
}

// awaitLog waits for words in the log since the last restart.
func (r *rig) awaitLog(words string) {
	r.t.Helper()
	servicetest.Eventually(r.t, "the log says: "+words, func() bool { return r.log.says(words) })
}

// gauge reads a metric that is in seconds.
func (r *rig) gauge(name string) time.Duration {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodGet, r.HTTPURL()+"/metrics", nil)
	must(r.t, err)
	response, err := http.DefaultClient.Do(request)
	must(r.t, err)
	text, err := io.ReadAll(response.Body)
	must(r.t, err)
	must(r.t, response.Body.Close())
	line := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(text)
	if line == nil {
		r.t.Fatalf("/metrics lacks %s", name)
	}
	seconds, err := strconv.ParseFloat(string(line[1]), 64)
	must(r.t, err)
	return time.Duration(seconds * float64(time.Second))
}

// transcript is a log that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *transcript) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *transcript) says(words string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Contains(l.text.String(), words)
}
