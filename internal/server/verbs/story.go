package verbs

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/coppice/coppice/areas"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/wire/kinds"
)

const defaultReach = 100

// storyteller puts one thing's history together with how it stands.
type storyteller struct {
	*call
	*events.Story
	search.Teller
	cover areas.Cover
}

func (c *call) story(request *events.StoryRequest) (*events.Story, error) {
	w, err := c.World(c.world, 0)
	if err == nil {
		err = checkStoryRequest(request)
	}
	if err != nil {
		return nil, err
	}
	s := storyteller{call: c, Story: new(events.Story), Teller: search.Teller{Index: c.index, Name: c.world, World: w, Level: request.Level}}
	budget := c.budget
	s.Tell = func(hit search.Hit) bool {
		if s.Cut = budget <= 0; !s.Cut {
			s.Events = append(s.Events, stamped(hit.Fact, hit.Seq, hit.Record))
			budget -= hit.Fact.SizeVT()
		}
		return !s.Cut
	}
	if actor := cmp.Or(request.Actor, request.Instance.GetActor()); actor != "" {
		if err := s.FollowActor(actor); err != nil {
			return nil, err
		}
	}
	if s.Level != request.Level {
		s.MovedTo = s.Level
	}
	if s.cover, err = new(areas.Atlas).Over(w, s.Level); err != nil {
		return nil, err
	}
	switch {
	case request.Area != "":
		err = s.ofArea(request.Area)
	case request.Instance == nil:
		err = s.ofActor(request.Actor)
	default:
		err = s.ofInstance(request.Instance, cmp.Or(request.Reach, defaultReach))
	}
	slices.Reverse(s.Events)
	return s.Story, err
}

func checkStoryRequest(r *events.StoryRequest) error {
	at := r.Instance.GetAt()
	switch {
	case r.Area != "" && (r.Instance != nil || r.Actor != ""):
		return events.Errorf(events.Invalid, "give an area without an instance or an actor")
	case r.Area == "" && (r.Instance == nil) == (r.Actor == ""):
		return events.Errorf(events.Invalid, "give either an instance or an actor, or else an area")
	case r.Instance.GetUid() != "" && (r.Instance.Actor == "" || r.Instance.Component == ""):
		return events.Errorf(events.Invalid, "instance.uid: needs the actor and the component beside it")
	case r.Instance.GetUid() != "":
		return cmp.Or(events.CheckName("instance.uid", r.Instance.Uid), events.CheckName("level", r.Level))
	case r.Instance != nil && (len(at) != 3 || slices.ContainsFunc(at, func(v float64) bool { return !(math.Abs(v) <= events.MaxCoordinate) })):
		return events.Errorf(events.Invalid, "instance.at: needs three numbers [x, y, z] within ±%g", events.MaxCoordinate)
	case !(r.Reach >= 0 && r.Reach <= events.MaxCoordinate):
		return events.Errorf(events.Invalid, "reach: %g is not a distance; use centimetres, 0 or more", r.Reach)
	default:
		return events.CheckName("level", r.Level)
	}
}

func (s *storyteller) ofActor(name string) error {
	actor, err := s.World.FindActor(s.Level, name)
	if err == nil {
		err = s.Actor(name)
	}
	if err != nil {
		return err
	}
	held := undo.Holding{Site: undo.ActorSite(s.Level, name), Actor: actor.Record}
	switch s.Standing = records.Standing(&held, &held); {
	case actor.Design == nil && actor.Record != nil:
		s.Standing = events.Standing_unmatched
	case actor.Design == nil && len(s.Events) == 0:
		return events.Errorf(events.NotFound, "%s has no actor %.80q, and never had", s.Level, name)
	case actor.Design == nil:
		s.Standing = events.Standing_gone
	}
	// A visitor resets by the areas of its home (M4).
	level := world.DesignLevel(s.Level, actor.Record)
	if level != s.Level {
		if s.cover, err = new(areas.Atlas).Over(s.World, level); err != nil {
			return err
		}
	}
	var deciding []world.LiveArea
	if home := actor.Home(); len(home) > 0 {
		deciding = s.cover.Deciding(areas.Subject{At: geom.At(home), Actor: actor.Described(), Level: level})
	}
	var expiry string
	if state := actor.State(); state.GetExpiresAfter() > 0 {
		expiry, err = s.expiry(state.ExpiresAt, name)
	}
	s.sumUp(expiry, deciding)
	return err
}

func (s *storyteller) ofInstance(key *events.InstanceKey, reach float64) (err error) {
	w := s.World
	var origin uint64
	if key.Uid != "" {
		if key, origin, err = s.Named(key); err != nil {
			return err
		}
	}
	if key.Actor == "" || key.Component == "" {
		if key, err = nearestInstance(w, s.Level, key, reach); err != nil {
			return err
		}
	}
	binding, err := w.Bind(s.Level, key.Actor, key.Component)
	if err != nil {
		return err
	}
	id := world.TableID{Actor: key.Actor, Component: key.Component}
	site := undo.InstanceSite(s.Level, id, world.Added, world.KeyOf(geom.At(key.At), key.Nth))
	if binding.Design != nil {
		site.Table.Mesh = binding.Design.Mesh
	} else if ids := w.Level(s.Level).TableIDs(key.Actor, key.Component); len(ids) > 0 {
		site.Table = ids[0]
	}
	table := w.Level(s.Level).Tables.At(site.Table)
	basis, err := binding.BasisOf(table, s.Designs())
	if err != nil {
		return err
	}
	if found, ok := basis.Find(site.Key.At, key.Nth, key.Id, binding.Settings.Reach()); ok && !key.Added {
		site.List, site.Key = world.Designed, world.KeyOf(found.At, found.Nth)
	} else if !key.Added {
		site.List = world.Unmatched
	}
	held := records.HoldingAt(w, site)
	if origin != 0 { // It is gone, and another may have its key.
		held = undo.Holding{Site: site}
	}
	s.Instance = &events.InstanceKey{Actor: key.Actor, Component: key.Component, At: site.Key.At.Slice(), Nth: site.Key.Nth, Added: key.Added}
	s.Instance.Uid = cmp.Or(key.Uid, held.Record.Details().UID)
	if s.Mesh, s.Standing = site.Table.Mesh, records.Standing(&held, &held); key.Added {
		err = s.Added(s.Instance, cmp.Or(origin, held.Record.Details().Origin))
	} else {
		err = s.Designed(s.Instance, basis, binding.Settings.Reach())
	}
	if err == nil && site.List != world.Designed && held.Seq() == 0 && len(s.Events) == 0 {
		return events.Errorf(events.NotFound, "%s/%s has no such instance at %v, and never had", key.Actor, key.Component, key.At)
	}
	subject, regrowth := areas.Subject{At: site.Key.At, Instance: true, Actor: binding.Described()}, ""
	if held.Record.Removed {
		regrowth = s.regrowth(held.Record, binding.Settings.RegrowAfter(s.Mesh), table.Whole, subject)
	}
	if after := binding.Settings.RestoreAfter(s.Mesh); after > 0 && s.Standing == events.Standing_changed {
		regrowth = s.restoration(held.Record, after, table.Whole, subject)
	}
	s.sumUp(regrowth, s.cover.Deciding(subject))
	return err
}

// nearestInstance looks among the designed and the added instances of the components that key leaves open.
func nearestInstance(w *world.World, level string, key *events.InstanceKey, reach float64) (*events.InstanceKey, error) {
	designed, err := w.Manifest.Level(level)
	if err != nil {
		return nil, err
	}
	var best *events.InstanceKey
	at := geom.At(key.At)
	offer := func(actor, component string, place geom.Vec, added bool) {
		wanted := cmp.Or(key.Actor, actor) == actor && cmp.Or(key.Component, component) == component && (added || !key.Added)
		if d := math.Sqrt(place.DistanceSquared(at)); wanted && (d < reach || d == reach && best == nil) {
			best, reach = &events.InstanceKey{Actor: actor, Component: component, At: place.Slice(), Nth: key.Nth, Added: added}, d
		}
	}
	if designed != nil {
		for _, actor := range designed.Actors {
			for _, component := range actor.Components {
				if place, ok := component.Tree().Nearest(at, geom.Reach{Distance: reach}); ok {
					offer(actor.Described.Name, component.Name, component.Place(place), false)
				}
			}
		}
	}
	for id, table := range w.Level(level).Tables.All() {
		for added := range world.Within(table.Records(world.Added), geom.Around(at, geom.Vec{reach, reach, reach})) {
			offer(id.Actor, id.Component, added.At, true)
		}
	}
	if best == nil {
		return nil, events.Errorf(events.NotFound, "%s has no instance within %g cm of %v; look farther, or name its actor and component", level, reach, key.At)
	}
	return best, nil
}

var standingWords = map[events.Standing_Value]string{
	events.Standing_as_designed: "It is as designed.",
	events.Standing_changed:     "It is changed.",
	events.Standing_removed:     "It is removed.",
	events.Standing_added:       "It was made in play.",
	events.Standing_gone:        "It was made in play, and is gone.",
	events.Standing_unmatched:   "Its record matches nothing in today's design.",
}

func (s *storyteller) sumUp(regrowth string, deciding []world.LiveArea) {
	words := []string{standingWords[s.Standing], regrowth}
	if (s.Standing == events.Standing_as_designed || s.Standing == events.Standing_gone) && len(s.Events) > 0 {
		words = append(words, whyUndone(s.Events[0]))
	}
	if s.MovedTo != "" {
		words = append(words, fmt.Sprintf("It has moved to %s.", s.MovedTo))
	}
	for _, area := range deciding {
		s.Deciding = append(s.Deciding, area.Described.Name)
	}
	if len(deciding) > 0 {
		words = append(words, fmt.Sprintf("The area %q decides here, and resets %s.", s.Deciding[0], deciding[0].Described.Resets))
	}
	s.Summary = strings.Join(slices.DeleteFunc(words, func(text string) bool { return text == "" }), " ")
}

// whyUndone explains the last event of a thing that has no record.
func whyUndone(last *events.Event) string {
	cause, area := kinds.Grounds(last)
	switch {
	case cause == events.Cause_regrowth:
		return fmt.Sprintf("It regrew at seq %d.", last.Seq)
	case cause == events.Cause_restoration:
		return fmt.Sprintf("It was restored at seq %d.", last.Seq)
	case cause == events.Cause_expiry:
		return fmt.Sprintf("It expired at seq %d.", last.Seq)
	case last.GetToolsReset() != nil:
		return fmt.Sprintf("It was reset at seq %d.", last.Seq)
	case cause == events.Cause_rollback:
		return fmt.Sprintf("A rollback undid it at seq %d.", last.Seq)
	case area != "":
		return fmt.Sprintf("The area %q reset it at seq %d.", area, last.Seq)
	case cause == events.Cause_reset:
		return fmt.Sprintf("Its level started afresh at seq %d.", last.Seq)
	default:
		return fmt.Sprintf("Its last event is seq %d; if that left a record, a load, wipe, rewind or drop has replaced it since.", last.Seq)
	}
}
