package console_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/ops/console"
)

const api = "/console/api/worlds/valley/"

type answer struct {
	status int
	header http.Header
	body   []byte
}

// send makes a GET or, with a body, a POST of JSON. headers are names and values in turn.
func send(t *testing.T, url, body string, headers ...string) answer {
	t.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	for header := range slices.Chunk(headers, 2) {
		if request.Header.Set(header[0], header[1]); header[0] == "Host" {
			request.Host = header[1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close() //nolint:errcheck // It has been read.
	data, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return answer{response.StatusCode, response.Header, data}
}

func decode[T any](t *testing.T, a answer) (value T) {
	t.Helper()
	if err := json.Unmarshal(a.body, &value); err != nil || a.status != http.StatusOK {
		t.Fatalf("status %d, %v: %s", a.status, err, a.body)
	}
	return value
}

type packet[T any] struct {
	about   T
	layers  map[string][][2]float64
	indexes []uint32
}

func unpack[T any](t *testing.T, a answer) packet[T] {
	t.Helper()
	if a.status != http.StatusOK {
		t.Fatalf("status %d: %s", a.status, a.body)
	}
	end := 4 + binary.LittleEndian.Uint32(a.body)
	heading := decode[struct {
		About  T
		Layers []struct {
			Name   string
			Count  int
			Origin [2]float64
		}
	}](t, answer{status: a.status, body: a.body[4:end]})
	p := packet[T]{about: heading.About, layers: map[string][][2]float64{}}
	for word := range slices.Chunk(a.body[end:], 4) {
		p.indexes = append(p.indexes, binary.LittleEndian.Uint32(word))
	}
	for _, layer := range heading.Layers {
		for range layer.Count {
			x, y := math.Float32frombits(p.indexes[0]), math.Float32frombits(p.indexes[1])
			p.layers[layer.Name] = append(p.layers[layer.Name], [2]float64{layer.Origin[0] + float64(x), layer.Origin[1] + float64(y)})
			p.indexes = p.indexes[2:]
		}
	}
	return p
}

type sceneHeading struct {
	Seq             uint64
	Design          string
	Areas, Triggers []struct{ Name string }
}

func TestOnlyItsOwnPageDrivesTheConsole(t *testing.T) {
	s := start(t)
	s.Write("valley", servicetest.Event(t, `{"slot_saved": {"slot": "first"}}`))
	for _, c := range []struct {
		path, body string
		headers    []string
		status     int
	}{
		{"/", "", nil, 200},
		{"/", "", []string{"Host", "localhost:1"}, 200},
		{"/", "", []string{"Host", "[::1]:1"}, 200},
		{"/", "", []string{"Sec-Fetch-Site", "cross-site"}, 200}, // A link in a ticket.
		{"/", "", []string{"Host", "rebound.example"}, 403},
		{"/", "", []string{"Host", "127.0.0.1.example"}, 403},
		{"/console/main.js", "", nil, 200},
		{api + "slots", "{}", []string{"Origin", s.HTTPURL(), "Sec-Fetch-Site", "same-origin"}, 200},
		{api + "slots", "{}", []string{"Host", "rebound.example", "Origin", "http://rebound.example"}, 403},
		{api + "repair", "{}", []string{"Origin", "https://other.example"}, 403},
		{api + "repair", "{}", []string{"Origin", "http://127.0.0.1:1"}, 403},
		{api + "repair", "{}", []string{"Origin", "null"}, 403},
		{api + "places", "", []string{"Sec-Fetch-Site", "same-site"}, 403},
		{api + "slots", "{}", []string{"Content-Type", "text/plain"}, 400},
		{api + "slots", strings.Repeat(" ", events.MaxBatchBytes+1), nil, 413},
		{api + "rollback", "{}", nil, 404},
		{api + "append", "{}", nil, 404},
		{api + "control", "{}", nil, 404},
		{api + "support", "{}", nil, 404},
	} {
		got := send(t, s.HTTPURL()+c.path, c.body, c.headers...)
		if got.status != c.status {
			t.Errorf("%s with %q: status %d, want %d: %.200s", c.path, c.headers, got.status, c.status, got.body)
		}
		if policy := got.header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: the content policy is %q", c.path, policy)
		}
	}
}

func TestItAnswersToTheNamesItIsGiven(t *testing.T) {
	handler := console.New(nil, slog.New(slog.DiscardHandler), "support.example", "")
	for host, want := range map[string]int{"Support.example:8422": 200, "other.example": 403, "": 403} {
		request, recorder := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.Host = host
		if handler.ServeHTTP(recorder, request); recorder.Code != want {
			t.Errorf("host %q: status %d, want %d", host, recorder.Code, want)
		}
	}
}

func TestTheEndpoints(t *testing.T) {
	v := newValley(t, "vandal")
	url := v.HTTPURL() + api
	now := unpack[sceneHeading](t, send(t, url+"scene?level=Forest", ""))

	t.Run("a scene holds each kind of difference, at any seq", func(t *testing.T) {
		got := map[string]int{"areas": len(now.about.Areas), "triggers": len(now.about.Triggers)}
		for name, points := range now.layers {
			got[name] = len(points)
		}
		want := map[string]int{"removed": felledWild() + felledTrees + 1, "moved": 1, "movedFrom": 1, "added": 2, "actor": 2, "spawned": 1, "areas": 2, "triggers": 1}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		if first := unpack[sceneHeading](t, send(t, url+"scene?level=Forest&seq=1", "")); len(first.layers["removed"])+len(first.indexes) != 0 {
			t.Errorf("at seq 1 the scene is %v", first)
		}
	})

	t.Run("it hides just the instances that are gone, to a fraction of a millimetre", func(t *testing.T) {
		response := send(t, v.HTTPURL()+"/console/api/"+now.about.Design, "")
		if caching := response.header.Get("Cache-Control"); !strings.Contains(caching, "immutable") {
			t.Errorf("a design is cached as %q", caching)
		}
		designed := unpack[json.RawMessage](t, response).layers["design"]
		gone := slices.Concat(now.layers["removed"], now.layers["movedFrom"])
		for run := range slices.Chunk(now.indexes, 2) {
			for _, p := range designed[run[0]:][:run[1]] {
				i := slices.IndexFunc(gone, func(g [2]float64) bool { return math.Hypot(g[0]-p[0], g[1]-p[1]) < 0.01 })
				if i < 0 {
					t.Fatalf("the instance at %v is hidden, but stands", p)
				}
				gone = slices.Delete(gone, i, i+1)
			}
		}
		if len(gone) > 0 || len(designed) != len(v.wild)+orchardTrees {
			t.Errorf("%d that are gone aren't hidden; the design has %d of %d", len(gone), len(designed), len(v.wild)+orchardTrees)
		}
	})

	t.Run("a pick gives the key of what is drawn there", func(t *testing.T) {
		key := func(x, y float64, rest string) string {
			return fmt.Sprintf(`"instance":{"actor":"Foliage","component":"Apples","at":[%.0f,%.0f,0]%s}`, east+x, south+y, rest)
		}
		standingX, standingY := apple(orchardTrees - 2)
		movedX, movedY := apple(felledTrees)
		for at, want := range map[[2]float64]string{
			{standingX, standingY}: key(standingX, standingY, ""),
			{-1820, 1280}:          key(movedX, movedY, ""),
			{-1800, 100}:           key(-1800, 100, `,"added":true`),
			{2750, 700}:            `"actor":"Well"`,
			{2100, 0}:              "[]",
		} {
			if got := send(t, fmt.Sprintf("%spick?level=Forest&x=%f&y=%f&reach=50", url, east+at[0]+20, south+at[1]), ""); !strings.Contains(string(got.body), want) {
				t.Errorf("at %v: got %s, want %s", at, got.body, want)
			}
		}
	})

	t.Run("the histogram holds every event", func(t *testing.T) {
		got := decode[struct {
			To    string
			Edges []uint64
		}](t, send(t, url+"activity", ""))
		if got.Edges[0] != 0 || got.Edges[len(got.Edges)-1] != now.about.Seq || !slices.IsSorted(got.Edges) {
			t.Errorf("the edges are %v, want 0 to %d", got.Edges, now.about.Seq)
		}
		if seq := decode[struct{ Seq uint64 }](t, send(t, url+"moment?text="+got.To, "")).Seq; seq != now.about.Seq {
			t.Errorf("its end is at seq %d, want %d", seq, now.about.Seq)
		}
	})

	t.Run("heat follows the filter", func(t *testing.T) {
		if got := unpack[json.RawMessage](t, send(t, url+"heat", `{"only": {"players": ["vandal"]}}`)); len(got.layers["heat"]) != felledTrees+1 {
			t.Errorf("got %d places, want %d", len(got.layers["heat"]), felledTrees+1)
		}
	})

	t.Run("a move heats the end that the filter picks", func(t *testing.T) {
		x, y := apple(felledTrees)
		filter := fmt.Sprintf(`{"only": {"players": ["vandal"], "shapes": [{"sphere": {"center": %s, "radius": 9}}]}}`, placeJSON(x, y))
		if got := unpack[json.RawMessage](t, send(t, url+"heat", filter)).layers["heat"]; !slices.Equal(got, [][2]float64{{east + x, south + y}}) {
			t.Errorf("the heat is at %v", got)
		}
	})

	t.Run("bad input is refused with its cause", func(t *testing.T) {
		for _, c := range []struct{ path, body, cause string }{
			{api + "scene?level=Forest&seq=soon", "", "not a position"},
			{api + "scene?level=Forest&seq=999999", "", "has no seq 999999"},
			{api + "scene", "", "level"},
			{api + "pick?level=Forest&x=NaN&y=0&reach=1", "", "not a number"},
			{api + "moment?text=2001-01-01T00:00:00Z", "", "before world valley began"},
			{api + "activity?since=03/04/2026", "", "not a time"},
			{api + "records?slot=noon", "", "no slot"},
			{api + "records?slot=evening&page=0", "", "not a page"},
			{api + "scene?map=Forest&level=Forest", "", "both a map and a level"},
			{api + "repairs?id=nonsense", "", "no repair"},
			{api + "repair", `{"terms": [{"trait": "player", "value": "vandal"}], "plan": "9-0", "id": "01ARZ3NDEKTSV4RRFFQ69G5FAV", "operator": " ", "reason": "x"}`, "operator"},
			{api + "heat", `{"colour": "red"}`, "colour"},
			{api + "repair", "{}", "filter"},
			{"/console/api/worlds/nowhere/places", "", "no world"},
			{"/console/api/worlds/%1B%5B2J/activity", "", "world"},
			{"/console/api/designs/" + strings.Repeat("ab", 32), "", "not a manifest"},
			{"/console/api/designs/x", "", "not a manifest's hash"},
		} {
			got, failure := send(t, v.HTTPURL()+c.path, c.body), new(events.Failure)
			err := codec.JSON.Unmarshal(got.body, failure)
			if message := failure.GetError().GetMessage(); err != nil || got.status/100 != 4 || !strings.Contains(message, c.cause) || strings.Contains(message, "\x1b") {
				t.Errorf("%s: status %d, %.200s; want a refusal with %q", c.path, got.status, got.body, c.cause)
			}
		}
	})
}

func TestASceneFollowsActorsAndUpdates(t *testing.T) {
	s := start(t)
	const design = `{"level": "Forest", "design_set": {"design": {"actors": [
		{"name": "Foliage", "components": [{"name": "Pines", "mesh": "SM_Pine", "kind": "foliage", "instances": [{"at": [%[1]d, 0, 0]}, {"at": [0, 500, 0]}]}]},
		{"name": "Wall", "instances": {"mode": "whole_list"}, "components": [{"name": "Bricks", "mesh": "SM_Brick", "instances": [{"at": [%[1]d, 1, 0]}, {"at": [7, 7, 0]}]}]},
		{"name": "Shed", "at": [9, 9, 0], "components": [{"name": "Planks", "mesh": "SM_Plank", "instances": [{"at": [8, 8, 0]}]}]}]}}}`
	s.Write("valley", servicetest.Event(t, design, 100))
	for _, body := range []string{
		`"instance_removed": {"actor": "Foliage", "component": "Pines", "at": [100, 0, 0]}`,
		`"instance_changed": {"actor": "Foliage", "component": "Pines", "at": [0, 500, 0], "scale": [2, 2, 2]}`,
		`"instance_removed": {"actor": "Wall", "component": "Bricks", "at": [7, 7, 0]}`,
		`"actor_destroyed": {"actor": "Shed"}`,
		`"actor_spawned": {"actor": "Raft", "class": "Raft", "at": [3, 3, 0], "design": {"components": [{"name": "Logs", "mesh": "SM_Log", "instances": [{"at": [4, 4, 0]}]}]}}`,
	} {
		s.Write("valley", servicetest.Event(t, `{"level": "Forest", %s}`, body))
	}
	s.Write("valley", servicetest.Event(t, design, 900))

	scene := unpack[sceneHeading](t, send(t, s.HTTPURL()+api+"scene?level=Forest", ""))
	want := map[string][][2]float64{
		"unmatched": {{100, 0}}, "changed": {{0, 500}}, "removed": {{7, 7}}, "added": {{100, 1}, {4, 4}}, "destroyed": {{9, 9}}, "spawned": {{3, 3}},
	}
	if diff := cmp.Diff(want, scene.layers); diff != "" {
		t.Error(diff)
	}
	// Of today's design only the pine that the update moved stands: the wall kept its old list, and the shed is gone.
	designed := unpack[json.RawMessage](t, send(t, s.HTTPURL()+"/console/api/"+scene.about.Design, "")).layers["design"]
	for run := range slices.Chunk(scene.indexes, 2) {
		clear(designed[run[0]:][:run[1]])
	}
	if standing := slices.DeleteFunc(designed, func(p [2]float64) bool { return p == [2]float64{} }); !slices.Equal(standing, [][2]float64{{900, 0}}) {
		t.Errorf("of the design, %v stand", standing)
	}
}

func TestAComparisonSpansPages(t *testing.T) {
	const stems = 30_000
	s := start(t)
	design, keys := servicetest.Forest(1, 2, stems)
	servicetest.Push(t, s.Client, "valley", design)
	for some := range slices.Chunk(keys[1:], 5000) {
		var batch []*events.Event
		for _, key := range some {
			batch = append(batch, servicetest.Fell(key))
		}
		s.Write("valley", batch...)
	}
	s.Write("valley", servicetest.Event(t, `{"slot_saved": {"slot": "one left"}}`), servicetest.Fell(keys[0]))

	type page struct {
		Total, Page int
		Records     []struct{ At []float64 }
	}
	got := decode[page](t, send(t, s.HTTPURL()+api+"records?slot=one+left&against=", ""))
	if got.Total != 1 || !slices.Equal(got.Records[0].At, keys[0].At) {
		t.Errorf("want only the last stem; got %+v", got)
	}
	last := decode[page](t, send(t, s.HTTPURL()+api+"records?slot=one+left&page=9999", ""))
	if last.Total != stems-1 || last.Page != stems/25 || len(last.Records) != 24 {
		t.Errorf("the last page is number %d, with %d of %d records", last.Page, len(last.Records), last.Total)
	}
}
