package verbs_test

import (
	"log/slog"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/telemetry"
	"github.com/coppice/coppice/internal/server/verbs"
)

func TestAGateCountsItsRefusals(t *testing.T) {
	observer, err := telemetry.Start("test", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer observer.Close()
	var gate verbs.Gate
	request := verbs.Request{World: "w", Verb: "append", Body: make([]byte, events.MaxBatchBytes)}
	for admitted := 0; gate.Admit(request, observer) == nil; admitted++ {
		if admitted > 1000 {
			t.Fatal("no request was refused")
		}
	}
	page := httptest.NewRecorder()
	observer.Handler().ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), "GET", "/metrics", nil))
	if !regexp.MustCompile(`coppice_requests_total\{code="Overloaded".*verb="append"\} 1\n`).Match(page.Body.Bytes()) {
		t.Errorf("/metrics has %s", page.Body)
	}
}
