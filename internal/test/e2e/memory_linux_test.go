package e2e

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/files"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/kinds"
)

var large = flag.Bool("large", false, "also run the memory tests that take a minute")

func skipUnlessLarge(t *testing.T) {
	t.Helper()
	if !*large {
		t.Skip("takes up to a minute; run it with -large, as .ci/run does")
	}
}

// mostResident is what ingest may reach under --max-memory 1GiB.
const mostResident = 1400 << 20

// budgeted is an ingest under --max-memory 1GiB, whose world w is a forest of one species.
type budgeted struct {
	*daemon
	t      *testing.T
	client *client.Client
	data   string
	design *events.Design
	keys   []*events.InstanceKey
}

func startBudgeted(t *testing.T, stems int) *budgeted {
	b := &budgeted{t: t, data: t.TempDir()}
	b.daemon = startIngest(t, b.data, nil, "--max-memory", "1GiB")
	b.client = servicetest.Connect(t, b.nats)
	b.design, b.keys = servicetest.Forest(1, 1, stems)
	servicetest.Push(t, b.client, "w", b.design)
	return b
}

func (b *budgeted) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *budgeted) write(list ...*events.Event) (*events.Receipt, error) {
	return b.client.Write(b.t.Context(), "w", &events.Batch{Shard: "test", Events: list})
}

func (b *budgeted) fellAll() {
	for keys := range slices.Chunk(b.keys, 5000) {
		_, err := b.write(servicetest.FellAll(keys)...)
		b.must(err)
	}
}

// checkAlive holds that the service still takes a write, and never passed mostResident.
func (b *budgeted) checkAlive() {
	b.t.Helper()
	_, err := b.write(servicetest.Event(b.t, `{"autosave_enabled": {"enabled": true}}`))
	b.must(err)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", b.Process.Pid))
	b.must(err)
	var kib int64
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(peak, &kib)
	b.must(err)
	b.t.Logf("ingest reached %d MiB", kib>>10)
	if kib<<10 > mostResident {
		b.t.Errorf("that is more than %d", mostResident>>20)
	}
}

func TestABatchOfTooManyFactsIsRefusedWhole(t *testing.T) {
	const stems = 20_000
	b := startBudgeted(t, stems)
	staged, err := b.client.StageDesign(t.Context(), "w", b.design, nil)
	b.must(err)
	var pairs []*events.Event
	for range 150 {
		pairs = append(pairs,
			servicetest.Event(t, `{"level": "Forest", "instances_cleared": {"actor": "Foliage", "component": "Species00"}}`),
			servicetest.Event(t, `{"level": "Forest", "component_synced": {"actor": "Foliage", "component": "Species00", "staged": %q}}`, staged))
	}
	if _, err := b.write(pairs...); !client.HasCode(err, events.TooLarge) {
		t.Fatalf("got %v, want TooLarge", err)
	}
	receipt, err := b.write(pairs[0])
	b.must(err)
	if receipt.Seq != 1+stems {
		t.Errorf("one clear after the refusal ends at seq %d, so the refused batch left something", receipt.Seq)
	}
	b.checkAlive()
}

func TestTheLargestComponentCanBeClearedAndSynced(t *testing.T) {
	skipUnlessLarge(t)
	b := startBudgeted(t, events.MaxComponentEntries)
	receipt, err := b.write(servicetest.Event(t, `{"level": "Forest", "instances_cleared": {"actor": "Foliage", "component": "Species00"}}`))
	b.must(err)
	if receipt.Seq != 1+events.MaxComponentEntries {
		t.Errorf("the clear's receipt is %v", receipt)
	}
	b.checkAlive()

	staged, err := b.client.StageDesign(t.Context(), "w", b.design, nil)
	b.must(err)
	synced, err := b.write(servicetest.Event(t, `{"level": "Forest", "component_synced": {"actor": "Foliage", "component": "Species00", "staged": %q}}`, staged))
	b.must(err)
	if synced.Seq != receipt.Seq+1+events.MaxComponentEntries {
		t.Errorf("the sync's receipt is %v", synced)
	}
}

func TestAPartThatIsNamedAgainAndAgainIsRefused(t *testing.T) {
	b := startBudgeted(t, 22_000)
	var part events.Staged
	b.must(b.client.Call(t.Context(), "w", "stage", &events.StageRequest{Content: &events.StageRequest_Design{Design: b.design}}, &part))
	_, err := b.client.StageDesign(t.Context(), "w", &events.Design{Parts: slices.Repeat([]string{part.Hash}, 1300)}, nil)
	if !client.HasCode(err, events.TooLarge) || !strings.Contains(err.Error(), "name each part once") {
		t.Errorf("got %v, want TooLarge", err)
	}
	b.checkAlive()
}

func TestReadersStayWithinTheBudget(t *testing.T) {
	skipUnlessLarge(t)
	const removals, readers = 300_000, 2000
	b := startBudgeted(t, removals)
	b.fellAll()
	for i := range uint64(50) {
		request, page := &events.StateRequest{AtSeq: new(removals - i)}, new(events.State)
		b.must(b.client.Call(t.Context(), "w", "state", request, page))
		if page.Seq != removals-i {
			t.Fatalf("asked for seq %d, got %d", removals-i, page.Seq)
		}
	}
	b.checkAlive()

	// These take the status line, and then nothing more of their answers.
	for _, request := range []string{
		"POST /v1/worlds/w/read HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/protobuf\r\nContent-Length: 0\r\n\r\n",
		"GET /v1/worlds/w/watch?after=0 HTTP/1.1\r\nHost: localhost\r\n\r\n",
	} {
		var answered atomic.Int32
		var asking errgroup.Group
		conns := make([]net.Conn, readers)
		for i := range conns {
			var err error
			conns[i], err = net.Dial("tcp", strings.TrimPrefix(b.http, "http://"))
			b.must(err)
			asking.Go(func() error {
				status, err := statusOf(conns[i], request)
				if status == http.StatusOK {
					answered.Add(1)
				} else if err == nil && status != verbs.Status(verbs.NoRoom()) {
					err = fmt.Errorf("the status is %d", status)
				}
				return err
			})
		}
		b.must(asking.Wait())
		t.Logf("%d of %d were answered, and the rest Overloaded", answered.Load(), readers)
		b.checkAlive()
		for _, conn := range conns {
			b.must(conn.Close())
		}
	}
}

func TestReadersOverNATSStayWithinTheBudget(t *testing.T) {
	skipUnlessLarge(t)
	const removals, readers = 300_000, 2000
	b := startBudgeted(t, removals)
	b.fellAll()
	clients := make([]*client.Client, readers)
	for i := range clients {
		clients[i] = servicetest.Connect(t, b.nats)
	}
	for _, verb := range []string{"read", "find", "rows", "state"} {
		var answered atomic.Int32
		var asking errgroup.Group
		for _, c := range clients {
			asking.Go(func() error {
				status, err := statusOverNATS(t.Context(), c.Conn, verb)
				if status == http.StatusOK {
					answered.Add(1)
				} else if err == nil && status != verbs.Status(verbs.NoRoom()) {
					err = fmt.Errorf("%s: the status is %d", verb, status)
				}
				return err
			})
		}
		b.must(asking.Wait())
		t.Logf("%s: %d of %d were answered, and the rest Overloaded", verb, answered.Load(), readers)
		if answered.Load() == 0 {
			t.Error("nobody was answered")
		}
		b.checkAlive()
	}
}

// statusOverNATS asks once for a verb's first page. The client would ask again, and so hide a lost answer.
func statusOverNATS(ctx context.Context, conn *nats.Conn, verb string) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, servicetest.Patience)
	defer cancel()
	request := nats.NewMsg(bus.Subject("w", verb))
	request.Header.Set("Content-Type", "application/protobuf")
	reply, err := conn.RequestMsgWithContext(ctx, request)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", verb, err)
	}
	if code := reply.Header.Get(micro.ErrorCodeHeader); code != "" {
		return strconv.Atoi(code)
	}
	return http.StatusOK, nil
}

// statusOf sends an HTTP request, and reads no more of the answer than its status.
func statusOf(conn net.Conn, request string) (status int, err error) {
	if _, err := io.WriteString(conn, request); err != nil {
		return 0, err
	}
	line := make([]byte, len("HTTP/1.1 200"))
	if _, err := io.ReadFull(conn, line); err != nil {
		return 0, err
	}
	_, err = fmt.Sscanf(string(line), "HTTP/1.1 %d", &status)
	return status, err
}

func TestSlotsShareTheirRecordsThroughATrim(t *testing.T) {
	const slots, removals = 1000, 50_000
	b := startBudgeted(t, removals)
	for keys := range slices.Chunk(b.keys, removals/slots) {
		save := kinds.SlotSaved.New(&events.SlotSaved{Slot: fmt.Sprint(keys[0].At, keys[0].Nth)})
		_, err := b.write(append(servicetest.FellAll(keys), save)...)
		b.must(err)
	}
	before := files.Used(b.data)
	var trim events.Trim
	b.must(b.client.Call(t.Context(), "w", "trim", &events.TrimRequest{Before: timestamppb.Now(), Apply: true}, &trim))
	b.checkAlive()

	middle := b.keys[removals/2]
	state, err := b.client.State(t.Context(), "w", &events.StateRequest{Slot: fmt.Sprint(middle.At, middle.Nth)})
	b.must(err)
	if got, want := len(state.Levels[0].Components[0].Removed), removals/2+removals/slots; got != want || trim.Slots != slots {
		t.Errorf("the trim kept %d slots, and the middle one has %d removals; want %d", trim.Slots, got, want)
	}
	after := files.Used(b.data)
	t.Logf("the data had %d bytes, and has %d", before, after)
	if after > 2*before { // The file grows by doubling, and the log's pages are free only after the trim.
		t.Error("the trim more than doubled it")
	}
}
