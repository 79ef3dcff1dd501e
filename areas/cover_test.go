package areas_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/coppice/coppice/areas"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/test/worldtest"
)

var (
	classes = []string{"Rat", "Chest", "Tree"}
	tags    = []string{"a", "b", "c"}
)

type dice struct{ *rand.Rand }

func (d dice) some(of []string) []string {
	return slices.DeleteFunc(slices.Clone(of), func(string) bool { return d.IntN(3) > 0 })
}

func (d dice) place() []float64 { return []float64{float64(d.IntN(20)), float64(d.IntN(20)), 0} }

func (d dice) query(depth int) *events.TagQuery {
	q := &events.TagQuery{AnyTags: d.some(tags), AllTags: d.some(tags[:1]), NoTags: d.some(tags[1:])}
	for _, list := range []*[]*events.TagQuery{&q.Any, &q.All, &q.None} {
		for depth > 0 && d.IntN(4) == 0 {
			*list = append(*list, d.query(depth-1))
		}
	}
	return q
}

func (d dice) filter() *events.ActorFilter {
	switch d.IntN(5) {
	case 0:
		return &events.ActorFilter{Classes: d.some(classes), Tags: d.some(tags)}
	case 1:
		return &events.ActorFilter{Classes: d.some(classes), Query: d.query(2)}
	default:
		return nil
	}
}

func (d dice) area(n int) *events.Area {
	area := &events.Area{
		Name: fmt.Sprintf("%02d", n), Resets: events.Resets_Value(1 + d.IntN(4)), ResetAfter: float64(1 + d.IntN(2)), Priority: int32(d.IntN(3) - 1),
		Enabled: new(d.IntN(5) > 0), ResetInstances: new(d.IntN(4) > 0), Filter: d.filter(), Except: d.filter(),
	}
	for range 1 + d.IntN(2) {
		area.Shapes = append(area.Shapes, &events.Shape{Kind: &events.Shape_Sphere{Sphere: &events.Sphere{Center: d.place(), Radius: float64(d.IntN(11))}}})
	}
	return area
}

func count[T any](list []T, holds func(T) bool) (n int) {
	for _, item := range list {
		if holds(item) {
			n++
		}
	}
	return n
}

func naiveMeets(q *events.TagQuery, actor *events.Actor) bool {
	has := func(tag string) bool { return slices.Contains(actor.Tags, tag) }
	met := func(q *events.TagQuery) bool { return naiveMeets(q, actor) }
	return count(q.AnyTags, has) >= min(len(q.AnyTags), 1) && count(q.AllTags, has) == len(q.AllTags) && count(q.NoTags, has) == 0 &&
		count(q.Any, met) >= min(len(q.Any), 1) && count(q.All, met) == len(q.All) && count(q.None, met) == 0
}

func naiveTakes(f *events.ActorFilter, actor *events.Actor, ifAbsent bool) bool {
	if f.SizeVT() == 0 {
		return ifAbsent
	}
	return slices.Contains(f.Classes, actor.Class) || count(f.Tags, func(tag string) bool { return slices.Contains(actor.Tags, tag) }) > 0 ||
		f.Query != nil && naiveMeets(f.Query, actor)
}

// naiveDeciding reads A5 and A6 word by word.
func naiveDeciding(all []*events.Area, s areas.Subject) []string {
	say := slices.DeleteFunc(slices.Clone(all), func(a *events.Area) bool {
		inside := count(a.Shapes, func(shape *events.Shape) bool {
			ball := shape.GetSphere()
			return math.Hypot(s.At[0]-ball.Center[0], s.At[1]-ball.Center[1]) <= ball.Radius+1e-9
		})
		return inside == 0 || !*a.Enabled || s.Instance && !*a.ResetInstances || !naiveTakes(a.Filter, s.Actor, true) || naiveTakes(a.Except, s.Actor, false)
	})
	for priority := int32(1); priority >= -1; priority-- {
		for _, resets := range []events.Resets_Value{events.Resets_never, events.Resets_on_new_game_plus, events.Resets_after_game_time, events.Resets_on_revisit} {
			for _, after := range []float64{2, 1} {
				var tied []string
				for _, a := range say {
					if a.Priority == priority && a.Resets == resets && (resets != events.Resets_after_game_time || a.ResetAfter == after) {
						tied = append(tied, a.Name)
					}
				}
				if len(tied) > 0 {
					return tied
				}
			}
		}
	}
	return nil
}

func TestTheDecidingAreaEqualsANaiveReading(t *testing.T) {
	ties := 0
	for seed := range uint64(200) {
		d := dice{rand.New(rand.NewPCG(seed, 4))}
		all := make([]*events.Area, d.IntN(30))
		for i := range all {
			all[i] = d.area(i)
		}
		w := worldtest.New(t, "Forest", &events.Design{Areas: all[:len(all)/2]})
		for _, placed := range all[len(all)/2:] {
			w.Send(&events.Event{Level: "Forest", Body: &events.Event_AreaPlaced{AreaPlaced: placed}})
		}
		cover, err := new(areas.Atlas).Over(w.Freeze(), "Forest")
		if err != nil {
			t.Fatal(err)
		}
		for range 100 {
			s := areas.Subject{At: geom.At(d.place()), Instance: d.IntN(2) == 0, Actor: &events.Actor{Name: "x", Class: classes[d.IntN(3)], Tags: d.some(tags)}}
			var got []string
			for _, area := range cover.Deciding(s) {
				got = append(got, area.Described.Name)
			}
			if want := naiveDeciding(all, s); !slices.Equal(got, want) {
				t.Fatalf("seed %d, %v: %v decide, want %v", seed, s, got, want)
			}
			if len(got) > 1 {
				ties++
			}
		}
	}
	if ties < 100 {
		t.Errorf("only %d ties came up", ties)
	}
}
