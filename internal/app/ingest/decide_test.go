package ingest_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// G9
func TestARepeatedOrStaleDecisionChangesNothing(t *testing.T) {
	s := servicetest.Start(t, ingest.Options{ExternalCompactor: true})
	manifest := s.Write("w", servicetest.Event(t, design)).Design
	felled := s.Write("w", servicetest.Event(t, fellPine)).Seq
	entry := `{` + pine + `, "mesh": "SM_Pine", "at": [100, 200, 0], "undoes": %[1]d}`
	decide := func(undoes uint64) (uint64, error) {
		var receipt events.Receipt
		err := s.Client.Call(t.Context(), "w", "decide", &events.Decision{Epoch: 1, Design: manifest, Events: []*events.Event{
			servicetest.Event(t, `{"level": "Forest", "instances_regrown": {"cause": "regrowth", "instances": [`+entry+`,`+entry+`]}}`, undoes),
		}}, &receipt)
		return receipt.Seq, err
	}
	for range 2 {
		if seq, err := decide(felled); seq != felled+1 || err != nil {
			t.Fatalf("the decision left seq %d, %v", seq, err)
		}
	}
	if named := servicetest.Log(t, s.Client, "w", felled)[0].GetInstancesRegrown().Instances; len(named) != 1 {
		t.Errorf("the log announces %v", named)
	}
	again := s.Write("w", servicetest.Event(t, fellPine)).Seq
	if seq, err := decide(felled); seq != again || err != nil {
		t.Errorf("after a newer removal the decision left seq %d, %v", seq, err)
	}
	s.Write("w", servicetest.Event(t, "%s", strings.Replace(design, "200", "200.5", 1)))
	if _, err := decide(again); !client.HasCode(err, events.DesignMismatch) {
		t.Errorf("under another design: %v", err)
	}
	if removed := stateOf(t, s, "w", nil).Levels[0].Components[0].Removed; len(removed) != 1 {
		t.Errorf("the removals are %v, want one", removed)
	}
	s.Write("w", servicetest.Event(t, `{"world_wiped": {}}`))
	if _, err := decide(again); !client.HasCode(err, events.StaleEpoch) {
		t.Errorf("in another epoch: %v", err)
	}
}

// G9
func TestARegrowthLargerThanAMessageAnnouncesEachOnce(t *testing.T) {
	const stems = 30_000
	s := servicetest.Start(t, ingest.Options{ExternalCompactor: true})
	s.StartCompactor()
	forest, _ := servicetest.Forest(3, 1, stems)
	servicetest.Push(t, s.Client, "w", forest)
	s.Write("w", servicetest.Event(t, `{"rules_set": {"instances": {"regrow_after": 1}}}`))
	cleared := s.Write("w", servicetest.Event(t, `{"level": "Forest", "instances_cleared": {"actor": "Foliage", "component": "Species00"}}`)).Seq
	s.Write("w", servicetest.Event(t, `{"clock_advanced": {"play_time": 1}}`))
	var undone []uint64
	size := 0
	for _, event := range servicetest.Log(t, s.Client, "w", cleared) {
		size += event.SizeVT()
		for _, entry := range event.GetInstancesRegrown().GetInstances() {
			undone = append(undone, entry.Undoes)
		}
	}
	slices.Sort(undone)
	if all := len(undone); all != stems || len(slices.Compact(undone)) != stems || size < 1<<20 {
		t.Errorf("%d entries in %d bytes, want %d distinct ones in more than a message", all, size, stems)
	}
	if left := stateOf(t, s, "w", nil).Levels[0].Components; len(left) > 0 {
		t.Errorf("%d stems are still removed", len(left[0].Removed))
	}
}
