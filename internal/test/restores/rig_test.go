package restores

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/codec"
)

const valley, moor = "valley", "moor"

// rig is a service whose worlds have one forest. No stem is felled twice, so no two histories are alike.
type rig struct {
	*servicetest.Service
	t      *testing.T
	design *events.Design
	keys   []*events.InstanceKey
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if !cmp.Equal(want, got, cmp.Comparer(proto.Equal)) {
		t.Fatalf("%s differs:\n%.3000s", what, cmp.Diff(want, got, protocmp.Transform()))
	}
}

func start(t *testing.T, options ingest.Options) *rig {
	options.Tuning = sequencer.Tuning{MinTail: 15, TailFactor: 0.1}
	r := &rig{Service: servicetest.Start(t, options), t: t}
	r.design, r.keys = servicetest.Forest(1, 2, 2000)
	for _, world := range []string{valley, moor} {
		servicetest.Push(t, r.Client, world, r.design)
	}
	return r
}

func (r *rig) fell(world string, stems int) *events.Batch {
	r.t.Helper()
	batch := &events.Batch{Shard: "test", Events: servicetest.FellAll(r.keys[:stems])}
	r.keys = r.keys[stems:]
	_, err := r.Client.Write(r.t.Context(), world, batch)
	must(r.t, err)
	return batch
}

func (r *rig) path(name string) string { return filepath.Join(r.t.TempDir(), name) }

// transcript is what a command has printed so far.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(text)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

func command(ctx context.Context, url string, output *transcript, args ...string) (status int) {
	variables := map[string]string{"COPPICE_NATS": url}
	process := cli.Process{Stdout: output, Stderr: output, Getenv: func(name string) string { return variables[name] }}
	return process.Run(ctx, args)
}

// run runs a command, which must end with a status and say something.
func (r *rig) run(wantStatus int, says string, args ...string) string {
	r.t.Helper()
	output := new(transcript)
	status := command(r.t.Context(), r.URL(), output, args...)
	if status != wantStatus || !strings.Contains(output.String(), says) {
		r.t.Fatalf("coppice %v ends with %d; want %d and %q:\n%s", args, status, wantStatus, says, output)
	}
	return output.String()
}

func (r *rig) backup() string {
	r.t.Helper()
	file := r.path("all.backup")
	r.run(0, "checked it", "backup", file)
	return file
}

func (r *rig) restoreAll(file string) {
	r.t.Helper()
	r.Stop()
	r.Options.Data = r.t.TempDir()
	r.run(0, "verified", "restore", file, "--data", r.Options.Data, "--reason", "ticket 812")
	r.Resume()
}

func (r *rig) restoreValley(file string) {
	r.t.Helper()
	r.run(0, "restored valley", "restore", file, "--world", valley, "--apply", "--again", "--reason", "ticket 812")
}

// eachWay runs a test with a restore of the whole folder, and with one of valley alone.
func eachWay(t *testing.T, test func(t *testing.T, restore func(*rig, string))) {
	t.Parallel()
	for name, restore := range map[string]func(*rig, string){"all": (*rig).restoreAll, "one": (*rig).restoreValley} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, restore)
		})
	}
}

func (r *rig) log(world string) []*events.Event { return servicetest.Log(r.t, r.Client, world, 0) }

func (r *rig) valleyState(request *events.StateRequest) *events.State {
	r.t.Helper()
	state, err := r.Client.State(r.t.Context(), valley, request)
	must(r.t, err)
	return state
}

// consumer keeps one world's rows by the rule of docs/analytics.md.
type consumer struct{ rows []*events.Row }

func (c *consumer) take(row *events.Row) {
	if len(c.rows) > 0 {
		last := c.rows[len(c.rows)-1]
		order := func(r *events.Row) []uint64 { return []uint64{r.Epoch, r.Seq, uint64(r.Part)} }
		if slices.Compare(order(row), order(last)) <= 0 {
			return
		}
	}
	isVoid := func(kept *events.Row) bool { return kept.Epoch < row.Epoch && kept.Seq >= row.Seq }
	c.rows = append(slices.DeleteFunc(c.rows, isVoid), row)
}

// eventsOf leaves out the epochs, which are higher in rows that come back.
func eventsOf(rows []*events.Row) (lines []string) {
	for _, row := range rows {
		lines = append(lines, fmt.Sprint(row.Seq, row.Part, row.Type, row.BatchId, row.Time.AsTime().UnixMicro()))
	}
	return lines
}

func (r *rig) rows(world string) []string {
	return eventsOf(servicetest.Rows(r.t, r.Client, world, new(events.RowsRequest)))
}

// readFeed has a consumer read until it has the world's last row. It must then have exactly the log's.
func (r *rig) readFeed(world string) {
	r.t.Helper()
	want := r.rows(world)
	var c consumer
	feed := servicetest.ReadFeed(r.t, r.Client, world)
	for len(c.rows) == 0 || eventsOf(c.rows[len(c.rows)-1:])[0] != want[len(want)-1] {
		c.take(feed.Next())
	}
	same(r.t, "what a consumer of the feed has", want, eventsOf(c.rows))
}

// export has a consumer take the next export with a cursor. It must then have exactly the log's rows.
func (r *rig) export(world string, c *consumer, cursor, says string) (rows int) {
	r.t.Helper()
	out := r.path("rows.jsonl")
	output := r.run(0, says, "export", "--world", world, "--cursor", cursor, "--out", out)
	if says == "" && strings.Contains(output, "restored") {
		r.t.Errorf("an export after no restore says: %s", output)
	}
	lines, err := os.ReadFile(out)
	must(r.t, err)
	for line := range bytes.Lines(lines) {
		row := new(events.Row)
		must(r.t, codec.JSON.Unmarshal(line, row))
		c.take(row)
		rows++
	}
	same(r.t, "what the exports add up to", r.rows(world), eventsOf(c.rows))
	return rows
}
