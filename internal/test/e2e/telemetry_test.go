package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	collect "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// receiver is an OTLP collector, over HTTP and gRPC.
type receiver struct {
	collect.UnimplementedTraceServiceServer
	httpURL, grpcURL string

	mu      sync.Mutex
	spans   []*otlp.Span
	metrics []byte
}

func startReceiver(t testing.TB) *receiver {
	r := new(receiver)
	web := httptest.NewServer(r)
	t.Cleanup(web.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	collect.RegisterTraceServiceServer(server, r)
	go server.Serve(listener) //nolint:errcheck // It ends with Stop.
	t.Cleanup(server.Stop)
	r.httpURL, r.grpcURL = web.URL, "http://"+listener.Addr().String()
	return r
}

func (r *receiver) Export(_ context.Context, request *collect.ExportTraceServiceRequest) (*collect.ExportTraceServiceResponse, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, resource := range request.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			r.spans = append(r.spans, scope.Spans...)
		}
	}
	return new(collect.ExportTraceServiceResponse), nil
}

func (r *receiver) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body) // What is cut short doesn't decode.
	if traces := new(collect.ExportTraceServiceRequest); request.URL.Path == "/v1/traces" && proto.Unmarshal(body, traces) == nil {
		_, _ = r.Export(request.Context(), traces) // It never fails.
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.metrics = body
}

// longestChain returns the names of the spans on the longest way down from a parent.
func (r *receiver) longestChain(parent []byte) (longest []string) {
	for _, span := range r.spans {
		if bytes.Equal(span.ParentSpanId, parent) {
			if chain := append([]string{span.Name}, r.longestChain(span.SpanId)...); len(chain) > len(longest) {
				longest = chain
			}
		}
	}
	return longest
}

func TestOneTraceRunsFromTheShardToTheDecision(t *testing.T) {
	r := startReceiver(t)
	exporter, err := otlptracehttp.New(t.Context(), otlptracehttp.WithEndpointURL(r.httpURL+"/v1/traces"))
	if err != nil {
		t.Fatal(err)
	}
	game, before := sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter)), otel.GetTracerProvider()
	otel.SetTracerProvider(game)
	defer otel.SetTracerProvider(before)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", r.httpURL)
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "10")
	t.Setenv("OTEL_METRIC_EXPORT_INTERVAL", "50")
	t.Setenv("OTEL_SERVICE_NAME", "orchard")

	for compactor, rest := range map[string][]string{"hosted": {"commit"}, "external": {"coppice decide", "commit"}} {
		t.Run(compactor, func(t *testing.T) {
			service := startIngest(t, t.TempDir(), nil, "--compactor", compactor)
			if compactor == "external" {
				t.Setenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "grpc")
				t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", r.grpcURL)
				t.Setenv("OTEL_METRICS_EXPORTER", "none")
				start(t, "compactor", "--nats", service.nats)
			}
			c, err := shard.Open(t.Context(), shard.Options{URL: service.nats, World: "w", Shard: "eu-1"})
			if err != nil {
				t.Fatal(err)
			}
			defer c.Close(t.Context()) //nolint:errcheck // Its batch has had its receipt.
			ctx, tick := game.Tracer("game").Start(t.Context(), "tick")
			if _, err := c.Write(ctx, servicetest.Event(t, `{"clock_advanced": {"play_time": 1}}`)); err != nil {
				t.Fatal(err)
			}
			id, want := tick.SpanContext().SpanID(), slices.Concat([]string{"coppice publish", "coppice append", "commit", "compactor decide"}, rest)
			servicetest.Eventually(t, "the collector has metrics, and the trace "+strings.Join(want, " > "), func() bool {
				r.mu.Lock()
				defer r.mu.Unlock()
				return slices.Equal(r.longestChain(id[:]), want) && bytes.Contains(r.metrics, []byte("coppice.receipt.duration")) && bytes.Contains(r.metrics, []byte("orchard"))
			})
		})
	}
}

func TestAnUnknownSettingIsAWarning(t *testing.T) {
	unknown := []string{
		"OTEL_TRACES_EXPORTER=zipkin,otlp", "OTEL_METRICS_EXPORTER=console", "OTEL_EXPORTER_OTLP_PROTOCOL=http/json",
		"OTEL_RESOURCE_ATTRIBUTES=no-value", "OTEL_TRACES_SAMPLER=jaeger_remote", "OTEL_SDK_DISABLED=maybe",
	}
	r := startReceiver(t)
	service, log := launch(t, func(cmd *exec.Cmd) error {
		cmd.Env = slices.Concat(cmd.Env, unknown, []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + r.httpURL})
		return cmd.Start()
	}, "ingest", "--data", t.TempDir(), "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
	for _, value := range []string{"zipkin", "console", "http/json", "no-value", "jaeger_remote", "maybe"} {
		if !regexp.MustCompile(`level=WARN .*` + value).MatchString(log) {
			t.Errorf("no warning names %s:\n%s", value, log)
		}
	}
	response, err := http.Get(service.http + "/metrics")
	if err != nil {
		t.Fatal(err, log)
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	if text, _ := io.ReadAll(response.Body); !regexp.MustCompile(`service_instance_id="[-0-9a-f]{36}"`).Match(text) {
		t.Errorf("the metrics have no service.instance.id:\n%s", text)
	}
}

// The collector takes connections and never answers, and more spans are made than its queue holds.
func TestADeadCollectorHoldsNothingUp(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close() //nolint:errcheck // Nothing was written.
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://"+silent.Addr().String())
	t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000")
	t.Setenv("OTEL_BSP_EXPORT_TIMEOUT", "3600000")
	t.Setenv("OTEL_BSP_MAX_QUEUE_SIZE", "8")
	service := startIngest(t, t.TempDir(), nil)
	c := servicetest.Connect(t, service.nats)
	for tick := range 50 {
		if _, err := c.Write(t.Context(), "w", &events.Batch{Shard: "a", Events: []*events.Event{servicetest.Event(t, `{"clock_advanced": {"play_time": %d}}`, tick)}}); err != nil {
			t.Fatal(err)
		}
	}
	service.stop(t)
}

// stop drains the process, and returns the CPU time that it has used.
func (d *daemon) stop(t testing.TB) time.Duration {
	t.Helper()
	if err := d.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := d.wait(); err != nil {
		t.Fatal(err)
	}
	return d.ProcessState.UserTime() + d.ProcessState.SystemTime()
}

// BenchmarkTelemetry compares ingest's CPU time for the same work with the SDK off, by default, and with every batch traced.
// The three run side by side and take turns every few batches, so a change in the machine's speed meets them alike.
// An operation is one such run, and the medians of the ratios are reported.
func BenchmarkTelemetry(b *testing.B) {
	const shards, perBatch, perTurn = 16, 10, 10
	design, keys := servicetest.Forest(1, 4, 10_000)
	modes := [][2]string{{"OTEL_SDK_DISABLED", "true"}, {"OTEL_SDK_DISABLED", "false"}, {"OTEL_EXPORTER_OTLP_ENDPOINT", startReceiver(b).httpURL}}
	worldOf := func(shard int) string { return fmt.Sprint("w", shard) }
	var standard, traced []float64
	for b.Loop() {
		var services [3]*daemon
		var clients [3]*client.Client
		for i, mode := range modes {
			b.Setenv(mode[0], mode[1])
			services[i] = startIngest(b, b.TempDir(), nil)
			b.Setenv(mode[0], "")
			clients[i] = servicetest.Connect(b, services[i].nats)
			for shard := range shards {
				servicetest.Push(b, clients[i], worldOf(shard), design)
			}
		}
		for turn := range len(modes) * len(keys) / perBatch / perTurn {
			round := turn / len(modes)
			var writers sync.WaitGroup
			for shard := range shards {
				writers.Go(func() {
					for some := range slices.Chunk(keys[round*perBatch*perTurn:][:perBatch*perTurn], perBatch) {
						if _, err := clients[(turn+round)%len(modes)].Write(b.Context(), worldOf(shard), &events.Batch{Shard: "a", Events: servicetest.FellAll(some)}); err != nil {
							b.Error(err)
						}
					}
				})
			}
			writers.Wait()
		}
		off := services[0].stop(b).Seconds()
		standard, traced = append(standard, services[1].stop(b).Seconds()/off), append(traced, services[2].stop(b).Seconds()/off)
	}
	for name, ratios := range map[string][]float64{"default-%": standard, "traced-%": traced} {
		slices.Sort(ratios)
		b.Logf("%s: from %.1f to %.1f", name, 100*(ratios[0]-1), 100*(ratios[len(ratios)-1]-1))
		b.ReportMetric(100*(ratios[len(ratios)/2]-1), name)
	}
}
