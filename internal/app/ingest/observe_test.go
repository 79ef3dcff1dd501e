package ingest_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/micro"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/query/feed"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func scrape(t *testing.T, s *servicetest.Service) string {
	t.Helper()
	response, err := http.Get(s.HTTPURL() + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestMetrics(t *testing.T) {
	s := servicetest.Start(t, ingest.Options{HTTP: "127.0.0.1:0", ExternalCompactor: true, Feed: feed.Options{On: true}})
	design, keys := servicetest.Forest(1, 1, 10)
	servicetest.Push(t, s.Client, "secret-world", design)
	list := append(servicetest.FellAll(slices.Concat(keys, keys[:3])), servicetest.Event(t, `{"clock_advanced": {"play_time": 1}}`))
	if _, err := s.Client.Write(t.Context(), "secret-world", &events.Batch{Shard: "a", Events: list}); err != nil {
		t.Fatal(err)
	}
	if err := s.Client.Call(t.Context(), "secret-world", "secret-verb", new(events.Batch), new(events.Receipt)); err == nil {
		t.Fatal("there is such a verb")
	}
	servicetest.Eventually(t, "the feed has caught up", func() bool { return strings.Contains(scrape(t, s), "coppice_feed_lag 0\n") })
	text := scrape(t, s)
	for _, want := range []string{
		"coppice_events_total 12\n", `coppice_issues_total{code="AlreadyRemoved"} 3`, `coppice_requests_total{code="OK",verb="append"} 1`,
		`coppice_requests_total{code="NotFound",verb="unknown"} 1`, `coppice_receipt_duration_seconds_count{verb="append"} 1`, "coppice_compactor_owed 1\n",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("/metrics lacks %q", want)
		}
	}
	if strings.Contains(text, "secret") || strings.Contains(text, "p7") || strings.Contains(text, "coppice_compactor_lag_seconds 0\n") {
		t.Errorf("/metrics names a world or a player, or has no lag:\n%s", text)
	}

	needsAFlag := regexp.MustCompile(`^coppice_(cluster|backup)_`)
	for _, path := range []string{"../../../ops/grafana/coppice.json", "../../../ops/prometheus/alerts.yml", "../../../docs/telemetry.md"} {
		file, err := os.ReadFile(path)
		used := regexp.MustCompile(`coppice_[a-z_]+`).FindAllString(string(file), -1)
		if err != nil || len(used) == 0 {
			t.Fatal(path, err)
		}
		for _, name := range used {
			if !strings.Contains(text, name) && !needsAFlag.MatchString(name) {
				t.Errorf("%s uses %s, which /metrics lacks", path, name)
			}
		}
	}
}

func TestTheVerbsAreAMicroService(t *testing.T) {
	s := servicetest.Start(t, ingest.Options{})
	s.Write("w", servicetest.Event(t, `{"clock_advanced": {"play_time": 1}}`))
	answer, err := s.Client.Conn.RequestWithContext(t.Context(), "$SRV.STATS.coppice", nil)
	if err != nil {
		t.Fatal(err)
	}
	var stats micro.Stats
	if err := json.Unmarshal(answer.Data, &stats); err != nil || len(stats.Endpoints) != len(verbs.Verbs()) {
		t.Fatalf("%v: %s", err, answer.Data)
	}
	if first := stats.Endpoints[0]; first.Subject != "coppice.v1.*.append" || first.NumRequests != 1 || first.ProcessingTime == 0 {
		t.Errorf("the first endpoint is %+v", first)
	}
}
