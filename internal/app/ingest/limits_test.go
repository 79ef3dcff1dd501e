package ingest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func wantIssues(t *testing.T, receipt *events.Receipt, want ...string) {
	t.Helper()
	var got []string
	for _, issue := range receipt.Issues {
		got = append(got, fmt.Sprint(issue.Code, " ", issue.Indexes, " ", issue.GetApplied()))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the issues are %q, want %q", got, want)
	}
}

// I12
func TestAnInstanceKeepsItsFirstCustomValues(t *testing.T) {
	s := servicetest.Start(t, ingest.Options{})
	s.Write("w", servicetest.Event(t, "%s", strings.Replace(design, `"kind"`, `"custom_count": 256, "kind"`, 1)))
	custom := make([]float32, 300)
	for i := range custom {
		custom[i] = float32(i + 1)
	}
	changed, added := servicetest.Event(t, "%s", ofPines("instance_changed", `, "at": [100, 200, 0]`)), servicetest.Event(t, plant)
	changed.GetInstanceChanged().Custom, added.GetInstanceAdded().Custom = custom, custom
	wantIssues(t, s.Write("w", changed, added), "TooManyCustomFloats [0 1] true")
	pines := stateOf(t, s, "w", nil).Levels[0].Components[0]
	for _, instance := range []*events.InstanceState{pines.Changed[0], pines.Added[0]} {
		if !slices.Equal(instance.Custom, custom[:256]) {
			t.Errorf("the instance at %v keeps %v", instance.At, instance.Custom)
		}
	}
}

// I13: whole lists count in full, so levels that share one large design reach the bounds with few events.
func TestTheEventPastABoundIsTheOneRefused(t *testing.T) {
	long.Test(t)
	s := servicetest.Start(t, ingest.Options{})
	pines := &events.Component{Name: "Pines", Mesh: "SM_Pine"}
	stem := &events.Instance{At: []float64{100, 200, 0}}
	pines.Instances = slices.Repeat([]*events.Instance{stem}, events.MaxComponentEntries-1)
	hash, err := s.Client.StageDesign(t.Context(), "w", &events.Design{Actors: []*events.Actor{{Name: "Foliage", Components: []*events.Component{pines}}}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	const fullLevels = events.MaxWorldEntries / events.MaxComponentEntries
	in := func(level int, event string) *events.Event {
		e := servicetest.Event(t, "%s", event)
		e.Level = fmt.Sprint("L", level)
		return e
	}
	setup := []*events.Event{servicetest.Event(t, `{"rules_set": {"max_instances": 2000000, "instances": {"mode": "whole_list"}}}`)}
	for level := range fullLevels + 1 {
		setup = append(setup, in(level, `{"design_set": {"staged": "`+hash+`"}}`))
	}
	s.Write("w", setup...)
	for level := range fullLevels {
		wantIssues(t, s.Write("w", in(level, plant), in(level, plant)), "TooManyChanges [1] false")
	}
	// The world is full, for a list that one removal would begin and for an unmatched change alike.
	wantIssues(t, s.Write("w", in(fullLevels, fellPine), in(99, fellPine)), "InstancesLeftOut [0 1] false")
	wantIssues(t, s.Write("w", in(0, fellPine), in(99, fellPine), in(0, plant)), "InstancesNotMatched [1] true", "InstancesLeftOut [2] false")
}

func TestAFullServiceAnswersOverloadedAndRecovers(t *testing.T) {
	long.Test(t)
	s := servicetest.Start(t, ingest.Options{})
	s.Write("w", servicetest.Event(t, plant))
	conn := s.Client.Conn
	replies, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		t.Fatal(err)
	}
	const held = 168 // So many of the largest requests fit one world's share.
	padded := []byte(`{"after": 1, "wait": 60}` + strings.Repeat(" ", events.MaxBatchBytes-100))
	sent := 0
	for pending := 0; pending == 0; pending, _, _ = replies.Pending() {
		if sent++; sent > held+20 {
			t.Fatal("no request was refused")
		}
		if err := conn.PublishRequest("coppice.v1.w.read", replies.Subject, padded); err != nil {
			t.Fatal(err)
		}
		request(t, s, "_.worlds", "") // Its answer shows that the one before has arrived.
	}
	next := func() string {
		reply, err := replies.NextMsg(servicetest.Patience)
		if err != nil {
			t.Fatal(err)
		}
		return string(reply.Data)
	}
	if got := next(); sent < held || !strings.Contains(got, `"Overloaded"`) || !strings.Contains(got, `"retryable":true`) {
		t.Fatalf("request %d got %s", sent, got)
	}
	if got := request(t, s, "quiet.append", batch(plant)+strings.Repeat(" ", 700<<10)).Data; !strings.Contains(string(got), `"seq":"1"`) {
		t.Fatalf("beside the noisy world, another got %s", got)
	}
	s.Write("w", servicetest.Event(t, plant))
	for range sent - 1 {
		if got := next(); !strings.Contains(got, `"through":"2"`) {
			t.Fatalf("a held read got %s", got)
		}
	}
	if got := request(t, s, "w.read", string(padded)).Data; !strings.Contains(string(got), `"through":"2"`) {
		t.Errorf("with room again: %s", got)
	}
}

func TestAnEventWithoutAVerbIsRefusedAtOnce(t *testing.T) {
	s := servicetest.Start(t, ingest.Options{})
	_, err := s.Client.Write(t.Context(), "w", &events.Batch{Shard: "s", Events: []*events.Event{servicetest.Event(t, `{"trigger_fired": {}}`)}})
	if !client.HasCode(err, events.Invalid) {
		t.Errorf("got %v, want Invalid", err)
	}
}
