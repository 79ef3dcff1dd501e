package verbs_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func TestRowsNeedNoJoin(t *testing.T) {
	s := servicetest.Start(t, ingest.Options{})
	send := func(text string) { s.Write("w", servicetest.Event(t, "%s", text)) }
	const pine = `"actor": "Foliage", "component": "Pines"`
	send(`{"level": "Forest", "design_set": {"design": {"actors": [{"name": "Foliage", "components": [
		{"name": "Pines", "mesh": "SM_Pine", "instances": [{"at": [100, 0, 0]}, {"at": [100, 0, 0]}, {"at": [300, 0, 0]}]}]}]}}}`)
	send(`{"rules_set": {"instances": {"regrow_after": 60}}}`)
	send(`{"level": "Forest", "player": "p7", "play_time": 5, "instance_removed": {` + pine + `, "at": [100, 0, 0]}}`)
	send(`{"level": "Forest", "player": "p7", "instance_removed": {` + pine + `, "at": [100, 0, 0], "nth": 1}}`)
	send(`{"level": "Forest", "player": "p8", "instance_changed": {` + pine + `, "at": [900, 0, 0], "to": [1, 2, 3]}}`)
	send(`{"clock_advanced": {"play_time": 70, "game_time": 9}}`)
	request, answer := &events.RollbackRequest{Filter: &events.Filter{Only: &events.Selection{Players: []string{"p8"}}}}, new(events.Rollback)
	for range 2 {
		if err := s.Client.Call(t.Context(), "w", "rollback", request, answer); err != nil {
			t.Fatal(err)
		}
		request.Plan, request.Id, request.Operator, request.Reason = answer.Plan, client.NewID(), "desk", "ticket"
	}
	send(`{"world_wiped": {}}`)

	var got []string
	for _, r := range servicetest.Rows(t, s.Client, "w", &events.RowsRequest{After: 2}) {
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(r.Seq, r.Part, r.Epoch, r.Type, r.Cause, r.Shard, r.Player, r.Mesh,
			r.GetX(), r.GetMatched(), r.GetPlayTime(), r.GetGameTime(), r.BatchId != "", r.Detail)), " "))
	}
	want := []string{
		`3 0 1 instance_removed test p7 SM_Pine 100 true 5 0 true {"removed_at":5}`,
		`4 0 1 instance_removed test p7 SM_Pine 100 true 5 0 true {"nth":1,"removed_at":5}`,
		`5 0 1 instance_changed test p8 SM_Pine 900 false 5 0 true {"to":[1,2,3]}`,
		`6 0 1 clock_advanced test 0 false 70 9 true {"play_time":70,"game_time":9}`,
		`7 0 1 instances_regrown regrowth SM_Pine 100 true 70 9 false {"undoes":"3"}`,
		`7 1 1 instances_regrown regrowth SM_Pine 100 true 70 9 false {"nth":1,"undoes":"4"}`,
		`8 0 1 rolled_back rollback desk 0 false 70 9 true {"operator":"desk","reason":"ticket","filter":{"only":{"players":["p8"]}},"undone":{"runs":["5","1"]}}`,
		`9 0 1 instances_forgotten rollback desk SM_Pine 900 false 70 9 true {"undoes":"5"}`,
		`10 0 2 world_wiped test 0 false 0 0 true`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// A row has the same identity whichever page it is on, and whatever a filter leaves out.
func TestPagesAndFiltersKeepARowsIdentity(t *testing.T) {
	s := servicetest.Start(t, ingest.Options{})
	const stems = 12_000
	design, keys := servicetest.Forest(3, 3, stems)
	servicetest.Push(t, s.Client, "w", design)
	s.Write("w", servicetest.Event(t, `{"rules_set": {"instances": {"regrow_after": 60}}}`))
	for some := range slices.Chunk(keys, 4000) {
		s.Write("w", servicetest.FellAll(some)...)
	}
	s.Write("w", servicetest.Event(t, `{"clock_advanced": {"play_time": 60}}`))

	identities := func(rows []*events.Row) (ids []string) {
		for _, r := range rows {
			ids = append(ids, fmt.Sprint(r.Seq, r.Part, r.GetX()))
		}
		return ids
	}
	all := servicetest.Rows(t, s.Client, "w", new(events.RowsRequest))
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(identities(all))))); len(all) != 2*stems+3 || distinct != len(all) {
		t.Fatalf("%d rows, %d of them distinct, for %d stems felled and regrown", len(all), distinct, stems)
	}
	some := servicetest.Rows(t, s.Client, "w", &events.RowsRequest{Filter: &events.Filter{Only: &events.Selection{Meshes: []string{"SM_Species01"}}}})
	if want := slices.DeleteFunc(all, func(r *events.Row) bool { return r.Mesh != "SM_Species01" }); len(want) == 0 || !slices.Equal(identities(some), identities(want)) {
		t.Errorf("the filter gives %d rows, and not those %d", len(some), len(want))
	}
}
