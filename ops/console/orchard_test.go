package console_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/codec"
)

// The valley lies so far out that a float32 can't hold its places.
const (
	east, south = 7.5e7, 4.3e8

	orchardColumns, orchardRows, orchardStep = 10, 7, 330
	orchardTrees                             = orchardColumns * orchardRows
	// The vandal spares the last row.
	felledTrees = orchardTrees - orchardColumns

	// Each woodcutter fells so many trees far from the orchard, in each of two shifts.
	woodcutterTrees = 40
)

var woodcutters = []string{"birch-41", "rowan-8", "alder-77"}

func start(t testing.TB) *servicetest.Service {
	return servicetest.Start(t, ingest.Options{HTTP: "127.0.0.1:0"})
}

func placeAt(x, y float64) []float64 { return []float64{east + x, south + y, 0} }

func placeJSON(x, y float64) string { return fmt.Sprintf("[%f, %f, 0]", east+x, south+y) }

// apple returns the place of an orchard tree, counted from the valley's middle.
func apple(n int) (x, y float64) {
	return (float64(n%orchardColumns) - 4.5) * orchardStep, (float64(n/orchardColumns) - 3) * orchardStep
}

// valley is a world in which someone cut down an orchard, while others went about their business.
type valley struct {
	*servicetest.Service
	t testing.TB
	// wild holds the trees outside the orchard.
	wild []*events.InstanceKey
}

func (v *valley) design() *events.Design {
	d := new(events.Design)
	err := codec.JSON.Unmarshal(fmt.Appendf(nil, `{
		"actors": [
			{"name": "Foliage", "components": [
				{"name": "Pines", "mesh": "SM_Pine", "kind": "foliage"}, {"name": "Apples", "mesh": "SM_Apple", "kind": "foliage"},
				{"name": "Birches", "mesh": "SM_Birch", "kind": "foliage"}, {"name": "Spruces", "mesh": "SM_Spruce", "kind": "foliage"}]},
			{"name": "Farmhouse", "class": "House", "at": %s}, {"name": "Well", "class": "Well", "at": %s}],
		"areas": [
			{"name": "Homestead", "resets": "never", "shapes": [{"box": {"center": %s, "extent": [3100, 1900, 5000]}}]},
			{"name": "Logging camp", "resets": "on_revisit", "shapes": [{"capsule": {"center": %s, "radius": 1300, "half_height": 2000, "rotation": [0.5, 0.5, 0, 0.7071]}}]}],
		"triggers": [{"name": "Gate", "preset": "checkpoint_volume", "shapes": [{"sphere": {"center": %s, "radius": 450}}]}]}`,
		placeJSON(2750, -500), placeJSON(2750, 700), placeJSON(650, 0), placeJSON(-4700, -1500), placeJSON(4700, 300)), d)
	if err != nil {
		v.t.Fatal(err)
	}
	components := d.Actors[0].Components
	for n := range orchardTrees {
		components[1].Instances = append(components[1].Instances, &events.Instance{At: placeAt(apple(n))})
	}
	random := rand.New(rand.NewPCG(6, 0))
	for n := range 92 * 60 {
		x, y := (float64(n%92)-46+0.8*random.Float64())*175, (float64(n/92)-30+0.8*random.Float64())*175
		clearing := math.Hypot((x-650)/3900, y/2500) < 1 || x > 0 && math.Abs(y-300-500*math.Sin((x-4700)/1400)) < 260
		grove := math.Sin(x/1100+1)*math.Cos(y/900) + random.Float64()
		if clearing || grove < -0.1 {
			continue
		}
		component := components[[]int{2, 0, 3}[min(int(grove*2), 2)]]
		component.Instances = append(component.Instances, &events.Instance{At: placeAt(x, y)})
		v.wild = append(v.wild, &events.InstanceKey{Actor: servicetest.Actor, Component: component.Name, At: placeAt(x, y)})
	}
	random.Shuffle(len(v.wild), func(i, j int) { v.wild[i], v.wild[j] = v.wild[j], v.wild[i] })
	return d
}

// play writes one event by a player; format gives its body.
func (v *valley) play(player, format string, args ...any) {
	name, err := json.Marshal(player)
	if err != nil {
		v.t.Fatal(err)
	}
	v.send(servicetest.Event(v.t, `{"level": "Forest", "player": %s, %s}`, name, fmt.Sprintf(format, args...)))
}

func (v *valley) send(list ...*events.Event) {
	receipt, err := v.Client.Write(v.t.Context(), "valley", &events.Batch{Shard: "eu-1", Events: list})
	if err != nil || len(receipt.Issues) > 0 {
		v.t.Fatal(receipt, err)
	}
}

func (v *valley) seq() uint64 {
	page, err := v.Client.Read(v.t.Context(), "valley", &events.ReadRequest{Limit: 1})
	must(v.t, err)
	return page.Seq
}

// shift has each woodcutter fell trees around a spot of their own, a few at a time.
func (v *valley) shift() {
	for i, spot := range [][2]float64{{-4700, -1500}, {4800, -2900}, {-2600, 3200}} {
		var batch []*events.Event
		for n, left := 0, woodcutterTrees; left > 0; n++ {
			key := v.wild[n]
			if key == nil || math.Hypot(key.At[0]-east-spot[0], key.At[1]-south-spot[1]) > 1250 {
				continue
			}
			v.wild[n], left = nil, left-1
			event := servicetest.Fell(key)
			event.Player = woodcutters[i]
			if batch = append(batch, event); n%3 == 0 || left == 0 {
				v.send(batch...)
				batch = nil
			}
		}
	}
}

// newValley plays the whole story. In the orchard, the neighbour plants two trees and fells the
// last one. The vandal fells all but the last row and moves one tree, which the neighbour moves again.
func newValley(t testing.TB, vandal string) *valley {
	v := &valley{Service: start(t), t: t}
	servicetest.Push(t, v.Client, "valley", v.design())
	const apples = `"actor": "Foliage", "component": "Apples"`
	v.shift()
	v.play("neighbour", `"instance_added": {%s, "at": %s}`, apples, placeJSON(-1800, -400))
	v.play("neighbour", `"actor_spawned": {"actor": "Beehive", "class": "Hive", "at": %s}`, placeJSON(2750, 1450))
	v.send(servicetest.Event(t, `{"slot_saved": {"slot": "evening"}}`))
	for n := range felledTrees {
		v.play(vandal, `"instance_removed": {%s, "at": %s}`, apples, placeJSON(apple(n)))
	}
	v.play(vandal, `"instance_changed": {%s, "at": %s, "to": %s}`, apples, placeJSON(apple(felledTrees)), placeJSON(-1700, 1200))
	v.play("neighbour", `"instance_changed": {%s, "at": %s, "to": %s}`, apples, placeJSON(apple(felledTrees)), placeJSON(-1820, 1280))
	v.play("neighbour", `"instance_added": {%s, "at": %s}`, apples, placeJSON(-1800, 100))
	v.play("neighbour", `"instance_removed": {%s, "at": %s}`, apples, placeJSON(apple(orchardTrees-1)))
	v.shift()
	v.send(servicetest.Event(t, `{"slot_saved": {"slot": "morning"}}`))
	return v
}

// felledWild is how many trees the woodcutters took.
func felledWild() int { return 2 * woodcutterTrees * len(woodcutters) }
