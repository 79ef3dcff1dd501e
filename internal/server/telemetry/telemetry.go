// Package telemetry records traces and metrics with OpenTelemetry, as the standard OTEL_ variables say.
//
// No metric has a world or a player as a label, since there is no bound on either.
package telemetry

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/exemplar"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"
)

const (
	scope = "github.com/coppice/coppice"
	// flushTimeout is all that a dead collector adds to a stop.
	flushTimeout = time.Second
)

// Telemetry records nothing if it is nil.
type Telemetry struct {
	// tracer is nil unless traces go somewhere.
	tracer trace.Tracer
	instruments
	registry *prometheus.Registry
	closers  []func(context.Context) error
	causes   causes
}

// Start returns the telemetry of a program, or nil if OTEL_SDK_DISABLED is set.
func Start(program string, log *slog.Logger) (*Telemetry, error) {
	if isDisabled(log) {
		return nil, nil
	}
	// While the SDK is set up, its errors are about the variables that it reads.
	otel.SetErrorHandler(warnOfSettings(log))
	defer warnOfLosses(log)
	ctx := context.Background()
	spans := spanExporter(ctx, log)
	metrics := metricExporter(ctx, log)
	about := describe(ctx, program)
	t := &Telemetry{registry: prometheus.NewRegistry()}
	scraped, err := otelprometheus.New(otelprometheus.WithRegisterer(t.registry), otelprometheus.WithoutScopeInfo())
	if err != nil {
		return nil, err
	}
	t.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	options := []sdkmetric.Option{sdkmetric.WithResource(about), sdkmetric.WithReader(scraped)}
	if metrics != nil {
		options = append(options, sdkmetric.WithReader(sdkmetric.NewPeriodicReader(metrics)))
	}
	if spans == nil {
		options = append(options, sdkmetric.WithExemplarFilter(exemplar.AlwaysOffFilter))
	} else {
		// The batcher drops spans when its queue is full, so a dead collector holds nothing up.
		tracers := sdktrace.NewTracerProvider(sdktrace.WithResource(about), sdktrace.WithBatcher(spans))
		t.tracer, t.closers = tracers.Tracer(scope), append(t.closers, tracers.Shutdown)
	}
	meters := sdkmetric.NewMeterProvider(options...)
	t.closers = append(t.closers, meters.Shutdown)
	return t, t.makeInstruments(meters.Meter(scope))
}

func isDisabled(log *slog.Logger) bool {
	value := strings.ToLower(os.Getenv("OTEL_SDK_DISABLED"))
	if value != "" && value != "true" && value != "false" {
		log.Warn("ignoring a value that is neither true nor false", "OTEL_SDK_DISABLED", value)
	}
	return value == "true"
}

// describe says which process the telemetry is of. The variables come last, and so win.
func describe(ctx context.Context, program string) *resource.Resource {
	own := resource.WithAttributes(
		attribute.String("service.name", "coppice-"+program),
		attribute.String("service.instance.id", uuid.NewString()),
	)
	about, err := resource.New(ctx, own, resource.WithHost(), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil { // The resource has all that could be read.
		otel.Handle(err)
	}
	return about
}

// warnOfLosses has the SDK's errors logged, at most once a minute.
func warnOfLosses(log *slog.Logger) {
	seldom := &rate.Sometimes{Interval: time.Minute}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		seldom.Do(func() { log.Warn("cannot send telemetry, which is dropped; check the collector", "cause", err) })
	}))
}

// Handler serves the metrics for Prometheus.
func (t *Telemetry) Handler() http.Handler {
	if t == nil {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "there are no metrics while OTEL_SDK_DISABLED is set", http.StatusNotFound)
		})
	}
	return promhttp.HandlerFor(t.registry, promhttp.HandlerOpts{})
}

// Close sends what is pending, if the collector takes it soon.
func (t *Telemetry) Close() {
	if t == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	var closing sync.WaitGroup
	for _, closer := range t.closers {
		closing.Go(func() { _ = closer(ctx) }) // Lost telemetry is no failure of the program.
	}
	closing.Wait()
}

// warnOfSettings logs the SDK's errors about its variables. They don't name the variable, and come once for each
// part that reads it.
func warnOfSettings(log *slog.Logger) otel.ErrorHandlerFunc {
	var warned sync.Map
	return func(err error) {
		var name string
		switch {
		case errors.Is(err, resource.ErrPartialResource):
			name = "OTEL_RESOURCE_ATTRIBUTES"
		case strings.Contains(err.Error(), "sampler"):
			name = "OTEL_TRACES_SAMPLER"
		default:
			log.Warn("ignoring an OTEL_ setting", "cause", err)
			return
		}
		if _, isRepeat := warned.LoadOrStore(name, true); !isRepeat {
			log.Warn("ignoring what can't be used of a setting", name, os.Getenv(name), "cause", err)
		}
	}
}
