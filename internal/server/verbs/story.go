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
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/search"
)

const defaultReach = 100

// storyteller puts one thing's history together with how it stands.
type storyteller struct {
	*call
	*events.Story
	*search.Teller
	// Level is the thing's, and cover holds the areas over that.
	Level string
	cover areas.Cover
	// account holds the events until the story is summed up.
	account *search.Account
}

func (c *call) story(request *events.StoryRequest) (*events.Story, error) {
	if err := cmp.Or(checkStoryRequest(request), checkStoryNames(request)); err != nil {
		return nil, err
	}
	w, err := c.World(c.world, 0)
	if err == nil {
		err = c.reserve(pageBytes)
	}
	if err != nil {
		return nil, err
	}
	s := &storyteller{call: c, Story: new(events.Story), account: &search.Account{Budget: c.budget}}
	if s.Teller, err = search.NewTeller(c.past(w)); err != nil {
		return nil, err
	}
	subject, err := s.find(request)
	if err != nil {
		return nil, err
	}
	switch {
	case request.Area != "":
		err = s.ofArea(subject.Thing)
	case request.Trigger != "":
		err = s.ofTrigger(subject.Thing)
	case request.Instance == nil:
		err = s.ofActor(subject.Thing)
	default:
		err = s.ofInstance(subject, request.Instance, cmp.Or(request.Reach, defaultReach))
	}
	if err != nil {
		return nil, err
	}
	if request.NamedAt != 0 {
		s.Story.Level = cmp.Or(s.MovedTo, subject.Level)
		s.Name = subject.Name
	}
	all := slices.Clone(s.Events)
	for _, other := range s.Others {
		all = append(all, other.Events...)
	}
	return s.Story, s.MarkUndone(all)
}

func checkStoryRequest(r *events.StoryRequest) error {
	at := r.Instance.GetAt()
	isOutside := func(v float64) bool { return !(math.Abs(v) <= events.MaxCoordinate) }
	isTool := r.Area != "" || r.Trigger != ""
	switch {
	case isTool && (r.Instance != nil || r.Actor != "") || r.Area != "" && r.Trigger != "":
		return events.Errorf(events.Invalid, "give an area or a trigger by itself, without an instance or an actor")
	case !isTool && (r.Instance == nil) == (r.Actor == ""):
		return events.Errorf(events.Invalid, "give either an instance or an actor, or else an area or a trigger")
	case r.Instance.GetUid() != "" && (r.Instance.Actor == "" || r.Instance.Component == ""):
		return events.Errorf(events.Invalid, "instance.uid: needs the actor and the component beside it")
	case r.Instance.GetUid() != "":
		return cmp.Or(events.CheckName("instance.uid", r.Instance.Uid), events.CheckName("level", r.Level))
	case r.Instance != nil && (len(at) != 3 || slices.ContainsFunc(at, isOutside)):
		return events.Errorf(events.Invalid, "instance.at: needs three numbers [x, y, z] within ±%g", events.MaxCoordinate)
	case !(r.Reach >= 0 && r.Reach <= events.MaxCoordinate):
		return events.Errorf(events.Invalid, "reach: %g is not a distance; use centimetres, 0 or more", r.Reach)
	default:
		return events.CheckName("level", r.Level)
	}
}

// checkStoryNames checks those that are given, since a refusal or a summary may quote them.
func checkStoryNames(r *events.StoryRequest) error {
	for _, given := range []struct{ field, name string }{
		{"actor", r.Actor}, {"area", r.Area}, {"trigger", r.Trigger},
		{"instance.actor", r.Instance.GetActor()}, {"instance.component", r.Instance.GetComponent()},
	} {
		if err := events.CheckName(given.field, given.name); err != nil && given.name != "" {
			return err
		}
	}
	return nil
}

// find returns today's address of what a request names, and goes to its level.
func (s *storyteller) find(r *events.StoryRequest) (a records.Address, err error) {
	a.Thing = grid.Thing{Of: events.Renamed_actor, Level: r.Level, Name: cmp.Or(r.Actor, r.Instance.GetActor())}
	switch {
	case r.Area != "":
		a.Thing = grid.Thing{Of: events.Renamed_area, Level: r.Level, Name: r.Area}
	case r.Trigger != "":
		a.Thing = grid.Thing{Of: events.Renamed_trigger, Level: r.Level, Name: r.Trigger}
	case r.Instance != nil:
		a.Component = r.Instance.Component
		a.Nth = r.Instance.Nth
		a.Added = r.Instance.Added
		if r.Instance.Uid == "" {
			a.At = grid.PlaceOf(r.Instance.At)
		}
	}
	// The level alone comes first, since the thing may be one that is gone.
	level, err := s.Today(records.Address{Thing: grid.Thing{Level: r.Level}}, r.NamedAt)
	if err == nil && a.Name != "" {
		a, err = s.Today(a, r.NamedAt)
	}
	if a.Level == r.Level {
		a.Level = level.Level
	}
	if err != nil {
		return a, err
	}
	return s.withItsActor(a)
}

// withItsActor has an address, and the story, go to the level that its actor has moved to. An instance with an
// unmatched record that was made after the actor had left stays behind (M3).
func (s *storyteller) withItsActor(a records.Address) (_ records.Address, err error) {
	from := a.Level
	staysBehind := a.At != nil && a.Component != "" &&
		(s.heldAt(a, world.Unmatched).Record.Seq != 0 || s.heldAt(a, world.Added).Record.Seq != 0)
	if a.Of == events.Renamed_actor && a.Name != "" && !staysBehind {
		a.Thing, err = s.Whereabouts(a.Thing)
	}
	if err != nil {
		return a, err
	}
	if a.Level != from {
		s.MovedTo = a.Level
	}
	return a, s.goTo(a.Level)
}

func (s *storyteller) goTo(level string) (err error) {
	if s.Level != level {
		s.Level = level
		s.cover, err = new(areas.Atlas).Over(s.World, level)
	}
	return err
}

func (s *storyteller) ofActor(thing grid.Thing) error {
	actor, err := s.World.FindActor(thing.Level, thing.Name)
	if err == nil {
		err = s.Actor(thing, s.account)
	}
	if err != nil {
		return err
	}
	if actor.Design == nil && actor.Record == nil {
		standing, hasReturned, err := s.Returned(thing, s.account)
		if err != nil {
			return err
		}
		if hasReturned {
			return s.ofReturned(thing, standing)
		}
	}
	held := undo.Holding{Site: undo.ActorSite(thing.Level, thing.Name), Actor: actor.Record}
	s.Standing = records.Standing(&held, &held)
	switch {
	case actor.Design == nil && actor.Record != nil:
		s.Standing = events.Standing_unmatched
	case actor.Design == nil && len(s.account.Events()) == 0:
		return s.neverHad(fmt.Sprintf("%s has no actor %.80q", thing.Level, thing.Name))
	case actor.Design == nil:
		s.Standing = events.Standing_gone
	}
	// A visitor resets by the areas of its home (M4).
	if err := s.goTo(world.DesignLevel(thing.Level, actor.Record)); err != nil {
		return err
	}
	var deciding []world.LiveArea
	if home := actor.Home(); len(home) > 0 {
		deciding = s.cover.Deciding(areas.Subject{At: geom.At(home), Actor: actor.Described(), Level: s.Level})
	}
	var expiry string
	if state := actor.State(); state.GetExpiresAfter() > 0 {
		expiry, err = s.expiry(state.ExpiresAt, thing.Name)
	}
	if err != nil {
		return err
	}
	return s.sumUp(records.Address{Thing: thing}, held.Seq(), expiry, deciding)
}

// ofReturned goes on with the story of an actor that has come back elsewhere than it ended.
func (s *storyteller) ofReturned(ended, standing grid.Thing) error {
	if standing.Level != ended.Level {
		s.MovedTo = standing.Level
	}
	if err := s.ofActor(standing); err != nil {
		return err
	}
	if standing.Name != ended.Name {
		s.Summary += fmt.Sprintf(" It is called %q now.", standing.Name)
	}
	return nil
}

// neverHad is the refusal of a thing that neither the world nor its log has.
func (s *storyteller) neverHad(lack string) error {
	if s.store.Head(s.world).GetBase() > 0 {
		return events.Errorf(events.NotFound, "%s, nor had in the history that is kept", lack)
	}
	return events.Errorf(events.NotFound, "%s, and never had", lack)
}

var standingWords = map[events.Standing_Value]string{
	events.Standing_as_designed: "It is as designed.",
	events.Standing_changed:     "It is changed.",
	events.Standing_removed:     "It is removed.",
	events.Standing_added:       "It was made in play.",
	events.Standing_gone:        "It was made in play, and is gone.",
	events.Standing_unmatched:   "Its record matches nothing in today's design.",
}

// sumUp ends a story. written is the seq of the thing's record, or 0, and outlook says what will become of it.
func (s *storyteller) sumUp(thing records.Address, written uint64, outlook string, deciding []world.LiveArea) error {
	cause, err := s.cause(thing, written)
	if err != nil {
		return err
	}
	s.Events = s.account.Events()
	s.Cut = s.account.Cut
	words := []string{standingWords[s.Standing], cause, outlook}
	if s.MovedTo != "" {
		words = append(words, fmt.Sprintf("It has moved to %s.", s.MovedTo))
	}
	for _, area := range deciding {
		s.Deciding = append(s.Deciding, area.Described.Name)
	}
	if len(deciding) > 0 {
		area := deciding[0].Described
		words = append(words, fmt.Sprintf("The area %q decides here, and resets %s.", area.Name, area.Resets))
	}
	if base := s.store.Head(s.world).GetBase(); base > 0 && (len(s.Events) == 0 || written != 0 && written <= base) {
		words = append(words, fmt.Sprintf("The history up to seq %d is trimmed.", base))
	}
	s.Summary = strings.Join(slices.DeleteFunc(words, func(text string) bool { return text == "" }), " ")
	return nil
}
