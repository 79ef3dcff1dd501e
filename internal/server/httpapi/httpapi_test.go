package httpapi_test

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/server/httpapi"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

var rewrite = flag.Bool("rewrite", false, "write docs/openapi.json")

func start(t *testing.T) *servicetest.Service {
	t.Parallel()
	s := servicetest.Start(t, ingest.Options{HTTP: "127.0.0.1:0"})
	design, _ := servicetest.Forest(1, 1, 10)
	servicetest.Push(t, s.Client, "w", design)
	return s
}

// send takes headers as names and values in turn. The answer's body closes with the test.
func send(t *testing.T, method, url string, body io.Reader, headers ...string) (int, io.Reader) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, body)
	if err != nil {
		t.Fatal(err)
	}
	for ; len(headers) > 0; headers = headers[2:] {
		if request.Header.Set(headers[0], headers[1]); headers[0] == "Host" {
			request.Host = headers[1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = response.Body.Close() })
	return response.StatusCode, response.Body
}

func text(r io.Reader) string {
	data, _ := io.ReadAll(r) // What is missing shows in the comparison.
	return string(data)
}

func TestHTTPAnswersAsNATSDoes(t *testing.T) {
	s := start(t)
	bodies := []string{"", "{}", `{"level": "Forest"}`, `{"nonsense": 1}`, "{", `{"id": "x", "shard": "a", "events": [{"level": "L", "level_left": {}}]}`}
	for _, verb := range append(verbs.Verbs(), verbs.Verb{Name: "nonsense"}) {
		for _, world := range []string{"w", "nowhere", "BAD", bus.NoWorld} {
			for _, body := range bodies {
				for _, contentType := range []string{"application/json", "application/protobuf"} {
					want, err := s.Client.Conn.RequestMsgWithContext(t.Context(), &nats.Msg{
						Subject: bus.Subject(world, verb.Name), Data: []byte(body), Header: nats.Header{"Content-Type": {contentType}},
					})
					if err != nil {
						t.Fatal(err)
					}
					wantStatus := want.Header.Get("Nats-Service-Error-Code")
					status, answer := send(t, "POST", s.HTTPURL()+"/v1/worlds/"+world+"/"+verb.Name, strings.NewReader(body), "Content-Type", contentType)
					got := text(answer)
					if verb.Name == "backup" && status == http.StatusOK { // Each holds its own time.
						got = string(want.Data)
					}
					if got != string(want.Data) || fmt.Sprint(status) != wantStatus && (status != 200 || wantStatus != "") {
						t.Fatalf("%s %s %s: %d %q, and over NATS %s %q", world, verb.Name, body, status, got, wantStatus, want.Data)
					}
				}
			}
		}
	}
}

func TestABatchIsOneBatchOverBoth(t *testing.T) {
	s := start(t)
	batch := &events.Batch{Id: client.NewID(), Shard: "a", Events: []*events.Event{servicetest.Event(t, `{"clock_advanced": {"play_time": 1}}`)}}
	status, answer := send(t, "POST", s.HTTPURL()+"/v1/worlds/w/append",
		strings.NewReader(`{"id": "`+batch.Id+`", "shard": "a", "events": [{"clock_advanced": {"play_time": 1}}]}`))
	if receipt, err := s.Client.Write(t.Context(), "w", batch); status != 200 || err != nil || !receipt.Duplicate {
		t.Errorf("%d %s, then %v, %v", status, text(answer), receipt, err)
	}
}

func TestRefusals(t *testing.T) {
	s := start(t)
	large := make([]byte, events.MaxBatchBytes+1)
	for _, c := range []struct {
		method, path string
		body         io.Reader
		headers      []string
		status       int
		says         string
	}{
		{"POST", "worlds/w/append", bytes.NewReader(large), nil, 413, "TooLarge"},
		{"POST", "worlds/w/append", io.MultiReader(bytes.NewReader(large)), nil, 413, "TooLarge"}, // Of no stated length.
		{"POST", "worlds/w/state", nil, []string{"Content-Encoding", "gzip"}, 400, "uncompressed"},
		{"GET", "worlds/w/state", nil, nil, 405, "takes POST"},
		{"GET", "nonsense", nil, nil, 404, "openapi.json"},
		{"POST", "worlds/w/state", nil, []string{"Origin", "https://elsewhere.example"}, 403, "another site"},
		{"GET", "worlds/w/watch", nil, []string{"Host", "elsewhere.example"}, 403, "--http-host"},
		{"GET", "worlds/w/watch?after=x", nil, nil, 400, "is not a seq"},
		{"GET", "worlds/w/watch?after=99", nil, nil, 400, "load its state again"},
		{"GET", "worlds/w/watch?levels=Forest", nil, nil, 400, "takes after, epoch, level and shard"},
		{"GET", "worlds/nowhere/watch", nil, nil, 404, "no world"},
	} {
		status, answer := send(t, c.method, s.HTTPURL()+"/v1/"+c.path, c.body, c.headers...)
		if got := text(answer); status != c.status || !strings.Contains(got, c.says) {
			t.Errorf("%s %s %v: %d %s", c.method, c.path, c.headers, status, got)
		}
	}
}

func TestAClientThatStallsIsLetGo(t *testing.T) {
	long.Test(t)
	s := start(t)
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.HTTPURL(), "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close() //nolint:errcheck // The server has closed it.
	fmt.Fprint(conn, "POST /v1/worlds/w/append HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{")
	if answer := text(conn); !strings.Contains(answer, "503") || !strings.Contains(answer, "did not arrive") {
		t.Errorf("the answer is %q", answer)
	}
}

// nextFrame returns a server-sent event's lines, joined by spaces.
func nextFrame(lines *bufio.Scanner) (frame string) {
	for lines.Scan() && lines.Text() != "" {
		frame += lines.Text() + " "
	}
	return frame
}

func TestAWatchResumesFromTheLastEventID(t *testing.T) {
	s := start(t)
	expect := func(lines *bufio.Scanner, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if frame := nextFrame(lines); !strings.HasPrefix(frame, part) {
				t.Fatalf("got %q, want %q", frame, part)
			}
		}
	}
	watch := func(headers ...string) *bufio.Scanner {
		_, body := send(t, "GET", s.HTTPURL()+"/v1/worlds/w/watch?level=Forest&after=1", nil, headers...)
		return bufio.NewScanner(body)
	}
	spawn := func(level string) {
		s.Write("w", servicetest.Event(t, `{"level": %q, "actor_spawned": {"actor": %q, "class": "C", "at": [0, 0, 0]}}`, level, client.NewID()))
	}
	first := watch()
	expect(first, `id: 1 event: world data: {"epoch":"1"`, "id: 1 ")
	spawn("Forest")
	expect(first, `id: 2 data: {"level":"Forest"`)
	spawn("Cave")
	spawn("Forest")
	expect(first, `id: 4 data: {"level":"Forest"`)

	second := watch("Last-Event-ID", "2")
	expect(second, "id: 2 event: world", "id: 4 data:")
	s.Write("w", servicetest.Event(t, `{"world_wiped": {}}`))
	expect(second, `id: 4 event: world data: {"epoch":"2"`, "id: 5 data:")
	s.Stop() // It must not wait for the watches.
}

func TestTheDescriptionInTheDocsIsTheOneServed(t *testing.T) {
	const path = "../../../docs/openapi.json"
	if *rewrite {
		if err := os.WriteFile(path, httpapi.Description(), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	kept, err := os.ReadFile(path)
	if _, served := send(t, "GET", start(t).HTTPURL()+"/v1/openapi.json", nil); err != nil || text(served) != string(kept) {
		t.Errorf("%v; after a change of the schema, run go test ./internal/server/httpapi -rewrite", err)
	}
}
