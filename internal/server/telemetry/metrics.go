package telemetry

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/coppice/coppice/events"
)

type instruments struct {
	meter                    metric.Meter
	requests, logged, issues metric.Int64Counter
	receiptTime, commitTime  metric.Float64Histogram
	commitSize               metric.Int64Histogram

	// labelled holds each set of labels once, since making one costs more than the count does.
	mu       sync.RWMutex
	labelled map[labels]metric.MeasurementOption
}

// labels are left out where they are empty.
type labels struct{ verb, code string }

var (
	seconds = metric.WithExplicitBucketBoundaries(.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10)
	sizes   = metric.WithExplicitBucketBoundaries(1<<8, 1<<10, 1<<12, 1<<14, 1<<16, 1<<18, 1<<20, 1<<22, 1<<24)
)

func (in *instruments) makeInstruments(meter metric.Meter) error {
	var errs [6]error
	in.meter, in.labelled = meter, map[labels]metric.MeasurementOption{}
	in.requests, errs[0] = meter.Int64Counter("coppice.requests", metric.WithDescription("Requests answered, by verb and by code: OK or the error's"))
	in.logged, errs[1] = meter.Int64Counter("coppice.events", metric.WithDescription("Events committed to the log"))
	in.issues, errs[2] = meter.Int64Counter("coppice.issues", metric.WithDescription("Events that got an issue, by its code"))
	in.receiptTime, errs[3] = meter.Float64Histogram("coppice.receipt.duration", seconds, metric.WithUnit("s"),
		metric.WithDescription("From a write's arrival until it is on disk"))
	in.commitTime, errs[4] = meter.Float64Histogram("coppice.commit.duration", seconds, metric.WithUnit("s"),
		metric.WithDescription("One transaction, with its syncs"))
	in.commitSize, errs[5] = meter.Int64Histogram("coppice.commit.size", sizes, metric.WithUnit("By"),
		metric.WithDescription("One transaction's events and designs, before compression"))
	return errors.Join(errs[:]...)
}

func (in *instruments) with(l labels) metric.MeasurementOption {
	in.mu.RLock()
	option := in.labelled[l]
	in.mu.RUnlock()
	if option != nil {
		return option
	}
	var set []attribute.KeyValue
	if l.verb != "" {
		set = append(set, attribute.String("verb", l.verb))
	}
	if l.code != "" {
		set = append(set, attribute.String("code", l.code))
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.labelled[l] = metric.WithAttributes(set...)
	return in.labelled[l]
}

// Answered counts a request. verb must be from a fixed list.
func (t *Telemetry) Answered(ctx context.Context, verb string, failure *events.Error) {
	if t == nil {
		return
	}
	code := "OK"
	if failure != nil {
		code = failure.Code
	}
	t.requests.Add(ctx, 1, t.with(labels{verb, code}))
}

// Received records a write's receipt, and how long it took.
func (t *Telemetry) Received(ctx context.Context, verb string, receipt *events.Receipt, took time.Duration) {
	if t == nil {
		return
	}
	t.receiptTime.Record(ctx, took.Seconds(), t.with(labels{verb: verb}))
	for _, issue := range receipt.Issues {
		if !receipt.Duplicate {
			t.issues.Add(ctx, int64(max(len(issue.Indexes), 1)), t.with(labels{code: issue.Code}))
		}
	}
}

// Committed records a transaction.
func (t *Telemetry) Committed(facts, bytes int, took time.Duration) {
	if t == nil {
		return
	}
	ctx := context.Background()
	t.logged.Add(ctx, int64(facts))
	t.commitSize.Record(ctx, int64(bytes))
	t.commitTime.Record(ctx, took.Seconds())
}

// Gauge is a figure that is read when metrics are collected.
type Gauge struct {
	Name, Unit, Description string
	// Read reports false if the figure isn't known.
	Read func() (float64, bool)
}

// Observe has gauges read from now on.
func (t *Telemetry) Observe(gauges ...Gauge) error {
	if t == nil {
		return nil
	}
	for _, g := range gauges {
		_, err := t.meter.Float64ObservableGauge(g.Name, metric.WithUnit(g.Unit), metric.WithDescription(g.Description),
			metric.WithFloat64Callback(func(_ context.Context, o metric.Float64Observer) error {
				if value, known := g.Read(); known {
					o.Observe(value)
				}
				return nil
			}))
		if err != nil {
			return err
		}
	}
	return nil
}
