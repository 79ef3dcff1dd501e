package telemetry

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"strings"

	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

type protocol int

const (
	notSent protocol = iota
	overHTTP
	overGRPC
)

// protocolOf says how a signal, TRACES or METRICS, is sent. Unlike the standard's
// default, nothing is sent unless a variable names an endpoint or the exporter.
//
// A value that isn't known here is ignored with a warning, as the standard says.
func protocolOf(signal string, log *slog.Logger) protocol {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_"+signal+"_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	variable := "OTEL_" + signal + "_EXPORTER"
	sent := os.Getenv(variable) == "" && setting("ENDPOINT") != ""
	for exporter := range strings.SplitSeq(strings.ToLower(os.Getenv(variable)), ",") {
		switch exporter = strings.TrimSpace(exporter); {
		case exporter == "otlp":
			sent = true
		case exporter != "" && exporter != "none" && (exporter != "prometheus" || signal != "METRICS"):
			log.Warn("ignoring an exporter that there is none of here; use otlp or none", variable, exporter)
		}
	}
	switch name := strings.ToLower(setting("PROTOCOL")); {
	case !sent:
		return notSent
	case name == "grpc":
		return overGRPC
	case name != "" && name != "http/protobuf":
		log.Warn("using http/protobuf in place of a protocol that isn't spoken here; the other is grpc",
			"OTEL_EXPORTER_OTLP_PROTOCOL", name)
	}
	return overHTTP
}

// spanExporter returns nil if traces go nowhere.
func spanExporter(ctx context.Context, log *slog.Logger) (exporter sdktrace.SpanExporter) {
	var err error
	switch protocolOf("TRACES", log) {
	case overHTTP:
		exporter, err = otlptracehttp.New(ctx)
	case overGRPC:
		exporter, err = otlptracegrpc.New(ctx)
	case notSent:
	}
	if err != nil {
		log.Warn("sending no traces; check the OTEL_EXPORTER_OTLP_ variables", "cause", err)
		return nil
	}
	return exporter
}

// metricExporter returns nil if metrics are only scraped.
func metricExporter(ctx context.Context, log *slog.Logger) (exporter sdkmetric.Exporter) {
	var err error
	switch protocolOf("METRICS", log) {
	case overHTTP:
		exporter, err = otlpmetrichttp.New(ctx)
	case overGRPC:
		exporter, err = otlpmetricgrpc.New(ctx)
	case notSent:
	}
	if err != nil {
		log.Warn("sending no metrics; check the OTEL_EXPORTER_OTLP_ variables", "cause", err)
		return nil
	}
	return exporter
}
