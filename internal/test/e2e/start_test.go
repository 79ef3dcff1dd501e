package e2e

import (
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func TestFailuresToStartAreOneClearLine(t *testing.T) {
	data := t.TempDir()
	first := startIngest(t, data, nil)
	natsAddress, httpAddress := strings.TrimPrefix(first.nats, "nats://"), strings.TrimPrefix(first.http, "http://")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	nobody := "nats://user:hunter2@" + listener.Addr().String()
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	ingest := func(args ...string) []string {
		return append([]string{"ingest", "--data", t.TempDir(), "--listen", "127.0.0.1:0", "--http", ""}, args...)
	}
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{ingest("--data", data), 1, "is in use by another process"},
		{ingest("--listen", natsAddress), 1, "choose another address with --listen"},
		{ingest("--http", httpAddress), 1, "choose another address with --http"},
		{ingest("--nats", nobody), 1, "cannot reach NATS"},
		{ingest("--nats", first.nats), 1, "another ingest already answers"},
		{ingest("--compactor", "both"), 2, "hosted or external"},
		{[]string{"compactor", "--nats", nobody}, 1, "cannot reach NATS"},
		{[]string{"coppice", "worlds", "--nats", nobody}, 1, "cannot reach NATS"},
	} {
		cmd := program(t, c.args[0], c.args[1:]...)
		out, _ := cmd.CombinedOutput()
		text := string(out)
		if cmd.ProcessState.ExitCode() != c.status || strings.Count(text, "\n") != 1 || !strings.Contains(text, c.want) || strings.Contains(text, "hunter2") {
			t.Errorf("%v: status %d and %q; want %d and one line with %q", c.args, cmd.ProcessState.ExitCode(), text, c.status, c.want)
		}
	}
	for _, path := range []string{"/healthz", "/readyz"} {
		response, err := http.Get(first.http + path)
		if err != nil {
			t.Fatal(err)
		}
		if err := response.Body.Close(); err != nil || response.StatusCode != http.StatusOK {
			t.Errorf("%s of the first ingest: %s", path, response.Status)
		}
	}
}

func TestEveryBatchIsStoredOnceThroughADrainAndAKill(t *testing.T) {
	const shards, batches = 8, 150
	data := t.TempDir()
	service := startIngest(t, data, nil)
	c := servicetest.Connect(t, service.nats)
	var receipts atomic.Int64
	var writing sync.WaitGroup
	for shard := range shards {
		var crops []*events.Event
		for n := range batches {
			crops = append(crops, servicetest.Event(t, `{"level": "Farm", "instance_added": {"actor": "a", "component": "c", "at": [%d, %d, 0]}}`, shard, n))
		}
		writing.Go(func() {
			for _, crop := range crops {
				if _, err := c.Write(t.Context(), "w", &events.Batch{Shard: "s", Events: []*events.Event{crop}}); err != nil {
					t.Error(err)
					return
				}
				receipts.Add(1)
			}
		})
	}
	servicetest.Eventually(t, "some batches are stored", func() bool { return receipts.Load() > shards*batches/8 })
	if runtime.GOOS != "windows" { // It has no SIGTERM.
		if err := service.Process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		if err := service.wait(); err != nil {
			t.Errorf("after SIGTERM: %v", err)
		}
		service = startIngest(t, data, service)
	}
	servicetest.Eventually(t, "more are stored", func() bool { return receipts.Load() > shards*batches/2 })
	service.kill()
	startIngest(t, data, service)
	writing.Wait()

	next := make([]float64, shards)
	log := servicetest.Log(t, c, "w", 0)
	for _, event := range log {
		at := event.GetInstanceAdded().At
		if at[1] != next[int(at[0])] {
			t.Fatalf("seq %d is batch %v of shard %v; want batch %v", event.Seq, at[1], at[0], next[int(at[0])])
		}
		next[int(at[0])]++
	}
	if len(log) != shards*batches {
		t.Errorf("the log has %d events, want %d", len(log), shards*batches)
	}
}
