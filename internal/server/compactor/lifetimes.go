package compactor

import (
	"cmp"
	"math"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/world"
)

// lifetimes keeps the actors and areas of one level that expire, in the order in which they do (X6, X7).
// Like the index of removals it is a cache, which catches up by comparing a frozen state with the last that it saw.
type lifetimes struct {
	actors cow.Map[world.Name, *world.Actor]
	areas  cow.Map[world.Name, *world.Area]

	owner  cow.Owner
	queued cow.Map[lifetime, struct{}]
}

type lifetime struct {
	ends   float64
	isArea bool
	name   string
}

func (l lifetime) Compare(o lifetime) int {
	order := cmp.Or(cmp.Compare(l.ends, o.ends), strings.Compare(l.name, o.name))
	switch {
	case order != 0 || l.isArea == o.isArea:
		return order
	case l.isArea:
		return 1
	default:
		return -1
	}
}

// Prefix is the same for all times before 0. The bits of any other sort as the time does.
func (l lifetime) Prefix() uint64 { return math.Float64bits(max(l.ends, 0)) }

func (x *lifetimes) catchUp(level *world.Level) {
	for change := range cow.Diff(x.actors, level.Actors) {
		x.move(lifetime{name: string(change.Key)}, actorsEnd(change.Old), actorsEnd(change.New))
	}
	for change := range cow.Diff(x.areas, level.Areas) {
		x.move(lifetime{name: string(change.Key), isArea: true}, areasEnd(change.Old), areasEnd(change.New))
	}
	x.actors = level.Actors
	x.areas = level.Areas
}

func actorsEnd(actor *world.Actor) *float64 {
	if actor == nil {
		return nil
	}
	return actor.State.ExpiresAt
}

func areasEnd(area *world.Area) *float64 {
	if area == nil || area.Placed == nil {
		return nil
	}
	return area.Placed.ExpiresAt
}

func (x *lifetimes) move(thing lifetime, from, to *float64) {
	if from != nil {
		thing.ends = *from
		cow.Delete(&x.queued, x.owner, thing)
	}
	if to != nil {
		thing.ends = *to
		cow.Set(&x.queued, x.owner, thing, struct{}{})
	}
}

// endingBy lists at most so many of the things whose time is up at a reading, less those that are spared.
func (x *lifetimes) endingBy(w *world.World, level string, now float64, most int) ([]lifetime, error) {
	x.catchUp(w.Level(level))
	var ending []lifetime
	hands := w.HandsIn(level)
	for thing := range x.queued.All() {
		if thing.ends > now || len(ending) == most {
			break
		}
		actor := thing.name
		if thing.isArea {
			actor = w.Level(level).Area(thing.name).Placed.Actor
		}
		held, err := hands.Hold(actor)
		if err != nil {
			return nil, err
		}
		if !held && (thing.isArea || w.Rules.SavesActors()) {
			ending = append(ending, thing)
		}
	}
	return ending, nil
}

func (d *Decider) lifetimesIn(level string) *lifetimes {
	if d.lifetimes[level] == nil {
		if d.lifetimes == nil {
			d.lifetimes = map[string]*lifetimes{}
		}
		d.lifetimes[level] = &lifetimes{owner: cow.NewOwner()}
	}
	return d.lifetimes[level]
}

// expire drafts the end of what has expired in any level, by the latest reading that is owed a decision.
func (d *Decider) expire(w *world.World, cursor uint64, draft *decision.Draft) error {
	now, owed := owedReading(w, cursor)
	if !owed {
		return nil
	}
	for key, level := range w.Levels.All() {
		name := string(key)
		ending, err := d.lifetimesIn(name).endingBy(w, name, now, regrowthPerPass-draft.Entries())
		if err != nil {
			return err
		}
		for _, thing := range ending {
			if thing.isArea {
				draft.ExpireArea(name, thing.name, level.Area(thing.name).Seq)
				continue
			}
			actor := world.LiveActor{Name: thing.name, Record: level.Actors.At(world.Name(thing.name))}
			draft.ResetActor(decision.Why{Level: name, Cause: events.Cause_expiry}, actor)
		}
	}
	return nil
}

// owedReading returns the reset clock at the latest undecided clock event that things expire at.
// Should the clock have gone back since, it returns the present reading, by which the decision is checked.
func owedReading(w *world.World, cursor uint64) (float64, bool) {
	clock := w.Rules.ResetClock()
	var latest world.Reading
	if reading := w.Readings.On(clock); reading.Seq > cursor {
		latest = reading
	}
	for _, level := range w.Levels.All() {
		for _, build := range level.Builds {
			if build.Seq > latest.Seq {
				latest = build.Reading
			}
		}
	}
	then, readThen := latest.Clocks.Read(clock)
	now, readNow := w.Clocks.Read(clock)
	return min(then, now), latest.Seq > 0 && readThen && readNow
}
