package ingest_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/codec"
)

const (
	pine     = `"actor": "Foliage", "component": "Pines"`
	fellPine = `{"level": "Forest", "instance_removed": {` + pine + `, "at": [100, 200, 0]}}`
	plant    = `{"level": "Forest", "instance_added": {` + pine + `, "at": [1, 2, 3]}}`
	design   = `{"level": "Forest", "design_set": {"design": {"actors": [{"name": "Foliage", "components": [
		{"name": "Pines", "mesh": "SM_Pine", "kind": "foliage", "instances": [{"at": [100, 200, 0]}]}]}]}}}`
)

func batch(list ...string) string { return batchWithID(client.NewID(), list...) }

func batchWithID(id string, list ...string) string {
	return fmt.Sprintf(`{"id": %q, "shard": "eu-1", "events": [%s]}`, id, strings.Join(list, ","))
}

// request speaks JSON over plain NATS, as a shard in any language does.
func request(t *testing.T, s *servicetest.Service, address, body string) *nats.Msg {
	t.Helper()
	servicetest.Eventually(t, "the client is connected", func() bool { return s.Client.Conn.Flush() == nil && s.Client.Conn.IsConnected() })
	reply, err := s.Client.Conn.Request("coppice.v1."+address, []byte(body), servicetest.Patience)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

var varying = regexp.MustCompile(`"(time|design|batch_id|message|manifest)":"(\\.|[^"])*"`)

func expect(t *testing.T, s *servicetest.Service, address, body, want string) {
	t.Helper()
	if got := varying.ReplaceAllString(string(request(t, s, address, body).Data), `"$1":…`); got != want {
		t.Errorf("%s\n got %s\nwant %s", address, got, want)
	}
}

func TestJSONOnTheWire(t *testing.T) {
	s := servicetest.Start(t, ingest.Options{})
	expect(t, s, "demo.control", batch(design), `{"seq":"1","epoch":"1","play_time":0,"design":…}`)
	expect(t, s, "demo.append", batch(fellPine, `{"clock_advanced": {"play_time": 340.5}}`, fellPine, fellPine),
		`{"seq":"3","epoch":"1","play_time":340.5,"issues":[{"code":"AlreadyRemoved","indexes":[2,3],"applied":false,"message":…}]}`)
	expect(t, s, "demo.state", `{"level": "Forest"}`, `{"seq":"3","epoch":"1","design":…,"play_time":340.5,"levels":[{"level":"Forest",`+
		`"components":[{"actor":"Foliage","component":"Pines","mesh":"SM_Pine","removed":[{"at":[100,200,0],"removed_at":0}]}]}]}`)
	expect(t, s, "demo.read", `{"after": "1", "limit": 1}`, `{"events":[{"level":"Forest","seq":"2","time":…,"shard":"eu-1","batch_id":…,`+
		`"instance_removed":{"actor":"Foliage","component":"Pines","at":[100,200,0],"mesh":"SM_Pine","removed_at":0}}],`+
		`"through":"2","epoch":"1","design":…,"seq":"3"}`)
	expect(t, s, "demo.read", `{"after": 1, "levels": ["Cave"]}`, `{"events":[{"seq":"3","time":…,"shard":"eu-1","batch_id":…,`+
		`"clock_advanced":{"play_time":340.5}}],"through":"3","epoch":"1","design":…,"seq":"3"}`)
	expect(t, s, "demo.read", `{"after": 3, "wait": 0.01}`, `{"through":"3","epoch":"1","design":…,"seq":"3"}`)
	expect(t, s, "nowhere.state", `{}`, `{"error":{"code":"NotFound","message":…,"retryable":false}}`)
}

func TestABatchIsKnownByItsIDForGood(t *testing.T) {
	s := servicetest.Start(t, ingest.Options{})
	request(t, s, "demo.control", batch(design))
	id, empty := client.NewID(), client.NewID()
	expect(t, s, "demo.append", batchWithID(id, plant, fellPine), `{"seq":"3","epoch":"1","play_time":0}`)
	request(t, s, "demo.append", batchWithID(empty, fellPine))
	request(t, s, "demo.control", batch(`{"world_wiped": {}}`))
	s.Stop()
	s.Resume()

	expect(t, s, "demo.append", batchWithID(strings.ToLower(id), plant, fellPine), `{"seq":"3","epoch":"1","play_time":0,"duplicate":true}`)
	expect(t, s, "demo.append", batchWithID(empty, fellPine),
		`{"seq":"3","epoch":"1","play_time":0,"issues":[{"code":"AlreadyRemoved","indexes":[0],"applied":false,"message":…}],"duplicate":true}`)
	expect(t, s, "demo.append", batchWithID(id, plant), `{"error":{"code":"IdReused","message":…,"retryable":false}}`)
	inProtobuf := &events.Batch{Id: id, Shard: "eu-1", Events: []*events.Event{servicetest.Event(t, plant), servicetest.Event(t, fellPine)}}
	if receipt, err := s.Client.Write(t.Context(), "demo", inProtobuf); err != nil || !receipt.Duplicate {
		t.Errorf("the same batch in protobuf: %v, %v", receipt, err)
	}
	if receipt, err := s.Client.Write(t.Context(), "other", inProtobuf); err != nil || receipt.Duplicate || receipt.Seq != 2 {
		t.Errorf("the same id in another world: %v, %v", receipt, err)
	}
	if log := servicetest.Log(t, s.Client, "demo", 0); len(log) != 4 {
		t.Errorf("the log has %d events, want 4", len(log))
	}
}

func TestBadInputNamesTheEventAndTheField(t *testing.T) {
	s := servicetest.Start(t, ingest.Options{})
	second := func(event string) string { return batch(plant, event) }
	removed := func(fields string) string { return second(`{"level": "Forest", "instance_removed": {` + fields + `}}`) }
	for _, c := range []struct{ address, body, code, want string }{
		{"w.append", `{"id": `, "Invalid", "malformed JSON"},
		{"w.append", "\xff\r\nInjected: 1", "Invalid", "malformed JSON"},
		{"w.append", ``, "Invalid", "id: "},
		{"w.append", batchWithID("01JFXW5S8ZQ4N6T2V9C3B7KD0U", plant), "Invalid", "not a ULID"},
		{"w.append", strings.Replace(batch(plant), "eu-1", `eu\n1`, 1), "Invalid", "shard: "},
		{"w.append", batch(), "Invalid", "events: is empty"},
		{"W.append", batch(plant), "Invalid", "not a world's name"},
		{"w.apend", batch(plant), "NotFound", "no verb"},
		{"w.append", second(`{"level": "Forest", "tree_felled": {}}`), "Invalid", `events[1]: unknown field "tree_felled"`},
		{"w.append", second(`{"level": "Forest", "instance_removed": null}`), "Invalid", "events[1]: has no type"},
		{"w.append", second(`{"instance_removed": {` + pine + `, "at": [1, 2, 3]}}`), "Invalid", "events[1].level: is missing"},
		{"w.append", second(`{"world_wiped": {}}`), "Invalid", "events[1].world_wiped: belongs to the control verb"},
		{"w.append", second(`{"level": "Forest", "instances_regrown": {}}`), "Invalid", "events[1].instances_regrown: belongs to the decide verb"},
		{"w.append", second(`{"clock_advanced": {"play_time": -1}}`), "Invalid", "events[1].clock_advanced.play_time"},
		{"w.append", second(`{"level": "Forest", "area_placed": {"name": "a", "resets": 9}}`), "Invalid", "events[1].area_placed.resets: 9 is not"},
		{"w.append", removed(pine + `, "at": [1, 2]`), "Invalid", "events[1].instance_removed.at: needs three numbers"},
		{"w.append", removed(pine + `, "at": [1, "x", 3]`), "Invalid", "events[1]: invalid value for double field at"},
		{"w.append", removed(pine + `, "at": [1, 2, 2e13]`), "Invalid", "events[1].instance_removed.at: 2e+13 is beyond"},
		{"w.append", removed(pine + `, "at": [1, 2, 3], "colour": 1`), "Invalid", `events[1]: unknown field "colour"`},
		{"w.append", removed(pine + `, "at": [1, 2, 3], "backdated": true`), "Invalid", "events[1].instance_removed.backdated: is set by the service"},
		{"w.append", removed(`"actor": "` + strings.Repeat("a", 513) + `"`), "Invalid", "events[1].instance_removed.actor: has 513 bytes"},
		{"w.append", batch(strings.Repeat(`{"regrowth_checked": {}},`, 10_000) + plant), "TooLarge", "10001 are more"},
		{"w.append", batch(strings.Repeat(plant+",", 9000) + plant), "TooLarge", "send at most 786432"},
		{"w.control", batch(`{"rules_set": {"instances": {"regrow_after": -1}}}`), "Invalid", "events[0].rules_set.instances.regrow_after: -1 is out of range"},
		{"w.control", batch(`{"design_set": {"manifest": "` + strings.Repeat("a", 64) + `"}}`), "NotFound", "events[0]: no manifest is staged"},
	} {
		reply := request(t, s, c.address, c.body)
		var failure events.Failure
		if err := codec.JSON.Unmarshal(reply.Data, &failure); err != nil {
			t.Fatalf("%.200s: got %s", c.body, reply.Data)
		}
		got := failure.Error
		if got.Code != c.code || !strings.Contains(got.Message, c.want) || reply.Header.Get("Nats-Service-Error") != got.Message {
			t.Errorf("%.200s:\n got %v\nwant %s with %q", c.body, got, c.code, c.want)
		}
		if strings.HasPrefix(c.want, "events[1]") && got.GetIndex() != 1 {
			t.Errorf("%.200s: the index is %v, want 1", c.body, got.Index)
		}
	}
	expect(t, s, "_.worlds", ``, `{}`)
}

func TestUnknownProtobufFieldsAreRefused(t *testing.T) {
	s := servicetest.Start(t, ingest.Options{})
	unknown := protowire.AppendVarint(protowire.AppendTag(nil, 999, protowire.VarintType), 1)
	hot, cold := servicetest.Event(t, fellPine), servicetest.Event(t, `{"slot_saved": {"slot": "a"}}`)
	hot.GetInstanceRemoved().ProtoReflect().SetUnknown(unknown)
	cold.GetSlotSaved().ProtoReflect().SetUnknown(unknown)
	for _, event := range []*events.Event{hot, cold} {
		_, err := s.Client.Write(t.Context(), "w", &events.Batch{Shard: "s", Events: []*events.Event{event}})
		if want := "events[0]." + event.Type() + ": unknown field number 999"; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWithoutACompactorWritesGoOn(t *testing.T) {
	long.Test(t)
	t.Parallel()
	s := servicetest.Start(t, ingest.Options{ExternalCompactor: true})
	entry := strings.Replace(batch(plant, `{"level": "Forest", "level_entered": {}}`), `"shard"`, `"settle": true, "shard"`, 1)
	if got := string(request(t, s, "w.append", entry).Data); !strings.Contains(got, `"code":"Unsettled","indexes":[1],"applied":true`) {
		t.Errorf("got %s, want Unsettled", got)
	}
	expect(t, s, "w.state", `{"level": "Forest"}`, `{"error":{"code":"Building","message":…,"retryable":true}}`)
	expect(t, s, "w.state", `{"level": "Cave"}`, `{"seq":"2","epoch":"1","play_time":0,"levels":[{"level":"Cave"}]}`)
	s.StartCompactor()
	if state, err := s.Client.State(t.Context(), "w", &events.StateRequest{Level: "Forest"}); err != nil || state.Seq != 3 {
		t.Errorf("once a compactor runs: %v, %v", state, err)
	}
}

func TestPagesAreOfOneSeq(t *testing.T) {
	long.Test(t)
	s := servicetest.Start(t, ingest.Options{})
	forest, keys := servicetest.Forest(2, 3, 30_000)
	servicetest.Push(t, s.Client, "w", forest)
	const felled = 24_000
	for chunk := range slices.Chunk(keys[:felled], 8000) {
		var list []*events.Event
		for _, key := range chunk {
			list = append(list, servicetest.Fell(key))
		}
		s.Write("w", list...)
	}
	seen, pages := map[string]bool{}, 0
	for next := ""; pages == 0 || next != ""; pages++ {
		var page events.State
		if err := codec.JSON.Unmarshal(request(t, s, "w.state", fmt.Sprintf(`{"level": "Forest", "page": %q}`, next)).Data, &page); err != nil {
			t.Fatal(err)
		}
		for _, component := range page.Levels[0].Components {
			for _, removed := range component.Removed {
				seen[fmt.Sprint(component.Component, removed.At, removed.Nth)] = true
			}
		}
		if next = page.Next; page.Seq != felled+1 {
			t.Fatalf("page %d is of seq %d", pages, page.Seq)
		}
		s.Write("w", servicetest.Fell(keys[felled+pages]))
		if pages == 1 { // A token outlasts the process that gave it.
			s.Stop()
			s.Resume()
		}
	}
	if len(seen) != felled || pages < 3 {
		t.Errorf("%d pages list %d stems, want several with %d", pages, len(seen), felled)
	}
}
