package shard_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
)

func TestMain(m *testing.M) {
	// The same cases on every run, unless the command line asks for others.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "50")); err != nil {
		log.Fatal(err)
	}
	goleak.VerifyTestMain(m)
}

// tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

func check(t tester, err error) {
	if err != nil {
		t.Helper()
		t.Fatalf("%v", err)
	}
}

func wantCode(t tester, err error, code string) {
	if !client.HasCode(err, code) {
		t.Helper()
		t.Fatalf("got error %v, want %s", err, code)
	}
}

// service is the real one, on a port and a folder that outlast a restart.
type service struct {
	t       *testing.T
	options ingest.Options
	running *ingest.Service
	url     string
	worlds  int
}

func startService(t *testing.T) *service {
	s := &service{t: t, options: ingest.Options{Data: t.TempDir(), Listen: "127.0.0.1:0"}}
	s.start()
	s.options.Listen = strings.TrimPrefix(s.url, "nats://")
	t.Cleanup(s.stop)
	return s
}

func (s *service) start() {
	running, err := ingest.Start(s.options)
	check(s.t, err)
	s.running, s.url = running, running.URL()
}

func (s *service) stop() {
	if s.running != nil {
		check(s.t, s.running.Close())
		s.running = nil
	}
}

// world is a new world on a service, seen from outside the package under test.
type world struct {
	*service
	t    tester
	name string
	raw  client.Client
}

func (s *service) newWorld(t tester) *world {
	conn, err := bus.Connect(s.url)
	check(t, err)
	t.Cleanup(conn.Close)
	s.worlds++
	return &world{s, t, fmt.Sprintf("world-%d", s.worlds), client.Client{Conn: conn}}
}

// newForest starts a service with a world whose Forest has a row of pines.
func newForest(t *testing.T, pines int) *world {
	w := startService(t).newWorld(t)
	w.push("Forest", row(pines))
	return w
}

func (w *world) open(options shard.Options) *shard.Client {
	options.URL, options.World = w.url, w.name
	c, err := shard.Open(w.t.Context(), options)
	check(w.t, err)
	w.t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		check(w.t, c.Close(ctx))
	})
	return c
}

// write sends events as an operator would, in whatever epoch the world is.
func (w *world) write(list ...*events.Event) *events.Receipt {
	receipt, err := w.raw.Write(w.t.Context(), w.name, &events.Batch{Shard: client.NewID(), Events: list, Settle: true})
	check(w.t, err)
	return receipt
}

func (w *world) push(level string, pines []*events.Instance) (manifest string) {
	set := &events.DesignSet{Design: designOf(pines)}
	return w.write(&events.Event{Level: level, Body: &events.Event_DesignSet{DesignSet: set}}).Design
}

func (w *world) setRules(settings *events.InstanceSettings) {
	w.write(&events.Event{Body: &events.Event_RulesSet{RulesSet: &events.Rules{Instances: settings}}})
}

// history returns all events after a seq.
func (w *world) history(after uint64) (all []*events.Event) {
	for {
		page, err := w.raw.Read(w.t.Context(), w.name, &events.ReadRequest{After: after})
		check(w.t, err)
		if all, after = append(all, page.Events...), page.Through; after >= page.Seq {
			return all
		}
	}
}

func (w *world) seq() uint64 {
	page, err := w.raw.Read(w.t.Context(), w.name, &events.ReadRequest{Limit: 1})
	check(w.t, err)
	return page.Seq
}

// saved returns what the service holds of the Forest's pines.
func (w *world) saved() *events.ComponentState {
	state, err := w.raw.State(w.t.Context(), w.name, &events.StateRequest{Level: "Forest"})
	check(w.t, err)
	for _, level := range state.Levels {
		if len(level.Components) > 0 {
			return level.Components[0]
		}
	}
	return new(events.ComponentState)
}

func place(n int) []float64 { return []float64{float64(100 * n), 0, 0} }

func row(n int) []*events.Instance {
	pines := make([]*events.Instance, n)
	for i := range pines {
		pines[i] = &events.Instance{At: place(i)}
	}
	return pines
}

func designOf(pines []*events.Instance) *events.Design {
	component := &events.Component{Name: "Pines", Mesh: "SM_Pine", Instances: pines}
	if len(pines) > 0 && pines[0].Id != nil {
		component.Kind = events.ComponentKind_skinned
	}
	return &events.Design{Actors: []*events.Actor{{Name: "Foliage", Components: []*events.Component{component}}}}
}

func fell(n int) *events.Event {
	removed := &events.InstanceRemoved{Actor: "Foliage", Component: "Pines", At: place(n)}
	return &events.Event{Level: "Forest", Body: &events.Event_InstanceRemoved{InstanceRemoved: removed}}
}

func plant(n int) *events.Event {
	added := &events.InstanceAdded{Actor: "Foliage", Component: "Pines", At: place(n)}
	return &events.Event{Level: "Forest", Body: &events.Event_InstanceAdded{InstanceAdded: added}}
}

func in(level string, event *events.Event) *events.Event {
	event.Level = level
	return event
}

func clockAt(playTime float64) *events.Event {
	return &events.Event{Body: &events.Event_ClockAdvanced{ClockAdvanced: &events.ClockAdvanced{PlayTime: &playTime}}}
}

func wipe() *events.Event {
	return &events.Event{Body: &events.Event_WorldWiped{WorldWiped: new(events.WorldWiped)}}
}

func enter() *events.Event {
	return &events.Event{Level: "Forest", Body: &events.Event_LevelEntered{LevelEntered: new(events.LevelEntered)}}
}

func leave() *events.Event {
	return &events.Event{Level: "Forest", Body: &events.Event_LevelLeft{LevelLeft: new(events.LevelLeft)}}
}

func newCycle() *events.Event {
	return &events.Event{Body: &events.Event_CycleStarted{CycleStarted: new(events.CycleStarted)}}
}

func dropFoliage() *events.Event {
	return &events.Event{Level: "Forest", Body: &events.Event_RecordsDropped{RecordsDropped: &events.RecordsDropped{Actor: "Foliage"}}}
}

func aroundOrigin() []*events.Shape {
	return []*events.Shape{{Kind: &events.Shape_Sphere{Sphere: &events.Sphere{Center: place(0), Radius: 1000}}}}
}

func resetOnRevisit() *events.Event {
	area := &events.Area{Name: "Glade", Resets: events.Resets_on_revisit, Shapes: aroundOrigin()}
	return &events.Event{Level: "Forest", Body: &events.Event_AreaPlaced{AreaPlaced: area}}
}
