package telemetry

import (
	"cmp"
	"context"
	"fmt"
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
func protocolOf(signal string) (protocol, error) {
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
			return notSent, fmt.Errorf("%s: there is no exporter %q here; use otlp or none", variable, exporter)
		}
	}
	switch name := strings.ToLower(setting("PROTOCOL")); {
	case !sent:
		return notSent, nil
	case name == "" || name == "http/protobuf":
		return overHTTP, nil
	case name == "grpc":
		return overGRPC, nil
	default:
		return notSent, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL: %q is not spoken here; use http/protobuf or grpc", name)
	}
}

func spanExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	switch how, err := protocolOf("TRACES"); how {
	case overHTTP:
		return otlptracehttp.New(ctx)
	case overGRPC:
		return otlptracegrpc.New(ctx)
	default:
		return nil, err
	}
}

func metricExporter(ctx context.Context) (sdkmetric.Exporter, error) {
	switch how, err := protocolOf("METRICS"); how {
	case overHTTP:
		return otlpmetrichttp.New(ctx)
	case overGRPC:
		return otlpmetricgrpc.New(ctx)
	default:
		return nil, err
	}
}
