// A game server as the first release's docs taught it. The tests build it against that release's bus/shard.
//
//	watcher URL WORLD LEVEL
//
// It runs one level. At each game record "mark" it prints a line: the actors that stand there, and its list of pines.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

// pines is the engine's list, which swaps.
type pines []shard.Instance

func (p *pines) Add(instance shard.Instance)            { *p = append(*p, instance) }
func (p *pines) Set(index int, instance shard.Instance) { (*p)[index] = instance }
func (p *pines) Remove(index int) {
	last := len(*p) - 1
	(*p)[index] = (*p)[last]
	*p = (*p)[:last]
}

type game struct {
	level  *shard.Level
	pines  pines
	actors map[string]bool
	// placed is the one actor of the level's design that play touches.
	placed string
	// marked is the last mark that was printed.
	marked string
}

func main() {
	log.Fatal(run(context.Background(), os.Args[1], os.Args[2], os.Args[3]))
}

func run(ctx context.Context, url, world, level string) error {
	client, err := shard.Open(ctx, shard.Options{URL: url, World: world, Shard: "released-" + level})
	if err != nil {
		return err
	}
	g := &game{level: client.Level(level), placed: level + "Boat"}
	g.pines = pines{{At: []float64{100, 0, 0}}, {At: []float64{200, 0, 0}}}
	designed := []*events.Instance{{At: g.pines[0].At}, {At: g.pines[1].At}}
	g.level.Track(shard.Component{Actor: "Foliage", Name: "Pines", Design: designed, List: &g.pines})
	for {
		state, err := client.Load(ctx, level)
		if err != nil {
			return err
		}
		g.restore(state)
		for event, err := range client.Watch(ctx, state) {
			if errors.Is(err, shard.ErrReload) {
				break
			}
			if err != nil {
				return err
			}
			g.apply(event)
		}
	}
}

func (g *game) restore(state *events.State) {
	g.level.Restore(state)
	g.actors = map[string]bool{g.placed: true}
	for _, actor := range state.Levels[0].Actors {
		g.actors[actor.Actor] = !actor.Destroyed
	}
	for _, record := range state.GameRecords {
		g.print(string(record.Data))
	}
}

func (g *game) apply(event *events.Event) {
	g.level.Apply(event)
	switch body := event.Body.(type) {
	case *events.Event_ActorSpawned:
		g.actors[body.ActorSpawned.Actor] = true
	case *events.Event_ActorDestroyed:
		g.actors[body.ActorDestroyed.Actor] = false
	case *events.Event_ActorsReset:
		for _, actor := range body.ActorsReset.Actors {
			g.actors[actor.Actor] = !actor.Spawned
		}
	case *events.Event_GameRecordSet:
		g.print(string(body.GameRecordSet.Data))
	}
}

func (g *game) print(mark string) {
	if mark == g.marked {
		return
	}
	g.marked = mark
	maps.DeleteFunc(g.actors, func(_ string, stands bool) bool { return !stands })
	var list []string
	for _, pine := range g.pines {
		text := fmt.Sprint(pine.At[0])
		if berries := pine.Values["berries"]; berries != nil {
			text += fmt.Sprint(":", berries.GetNumberValue())
		}
		list = append(list, text)
	}
	slices.Sort(list)
	fmt.Println(slices.Sorted(maps.Keys(g.actors)), list)
}
