package main

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// This file makes up steps, so that games race in ways that no scenario has thought of.
//
// The seed fixes the choices. What they lead to also depends on when each client's threads run, so a failure shows its
// last steps, and may take several tries of one seed to come again.

// shownSteps is how many of its last steps a failure of random play shows.
const shownSteps = 40

// improviser writes the steps of random play.
type improviser struct {
	*rand.Rand
	play *play
	// clock is the play time, and spawned the number of carts so far.
	clock, spawned int
}

// move makes up a step for a game that is in a level, or returns an empty one if it has no occasion.
type move func(im *improviser, s *shard, level string) (string, error)

// repertoire has the moves of each theme. One that is listed twice is twice as likely.
var repertoire = map[string][]move{
	"lists": {
		(*improviser).fell, (*improviser).fell, (*improviser).fell, (*improviser).plant, (*improviser).plant,
		(*improviser).tend, (*improviser).tend, (*improviser).tend, (*improviser).passTime,
	},
	"uids":    {(*improviser).plantFlag, (*improviser).fell},
	"actors":  {(*improviser).spawn, (*improviser).handle, (*improviser).handle, (*improviser).handle},
	"cells":   {(*improviser).stream},
	"repairs": {(*improviser).repairSomething},
	"faults":  {(*improviser).breakSomething},
}

// playAtRandom plays the themes that the step names in all open games, which must then agree with the state.
func (p *play) playAtRandom(step *step) (string, error) {
	steps, err := step.number("steps", 100)
	if err != nil {
		return "", err
	}
	var moves []move
	for _, theme := range step.rest() {
		if repertoire[theme] == nil {
			return "", fmt.Errorf("random play has no theme %q", theme)
		}
		moves = append(moves, repertoire[theme]...)
	}
	if len(moves) == 0 || len(p.shards) == 0 {
		return "", errors.New("random play needs games that are open, and themes such as lists")
	}
	if p.improviser == nil {
		p.improviser = &improviser{Rand: rand.New(rand.NewPCG(p.seed, 0)), play: p}
	}
	var played []string
	for len(played) < steps && err == nil {
		var line string
		line, err = p.improviser.next(moves)
		if line != "" && err == nil {
			played = append(played, line)
			err = p.playLine(line)
		}
	}
	if err == nil {
		err = p.playLine("all agree")
	}
	if err != nil {
		last := played[max(0, len(played)-shownSteps):]
		return "", fmt.Errorf("%w\nthe last steps:\n  %s", err, strings.Join(last, "\n  "))
	}
	return "", nil
}

func pick[T any](im *improviser, among ...T) T { return among[im.IntN(len(among))] }

// next picks a game and a move. The game is ticked only now and then, so it often acts on what is no longer so.
func (im *improviser) next(moves []move) (string, error) {
	s := pick(im, im.play.shards...)
	if im.IntN(3) == 0 {
		return fmt.Sprintf("%s tick budget=%d", s.name, pick(im, 1, 100, usualBudget)), nil
	}
	if len(s.levels) == 0 {
		return "", fmt.Errorf("%s is in no level", s.name)
	}
	return pick(im, moves...)(im, s, pick(im, slices.Sorted(maps.Keys(s.levels))...))
}

// place is one of a few, so that instances often share one.
func (im *improviser) place() int { return 1000 + 10*im.IntN(6) }

// someList returns the options that name one of a level's lists, and the place of one of its instances, if it has any.
func (im *improviser) someList(s *shard, level string) (options, place string, err error) {
	lists := []listName{{level, defaultActor, defaultComponent}}
	actors, err := s.actorsIn(level)
	if err != nil {
		return "", "", err
	}
	for _, name := range slices.Sorted(maps.Keys(actors)) {
		for _, component := range im.play.prefabs[actors[name].Class].GetComponents() {
			lists = append(lists, lists[0], listName{level, name, component.Name})
		}
	}
	list := pick(im, lists...)
	options = fmt.Sprintf("level=%s in=%s/%s as=%s", level, list.actor, list.component, im.callName(s))
	instances, err := s.contents(list)
	if len(instances) == 0 {
		return options, "", err
	}
	index := im.IntN(len(instances))
	ordinal := 0
	for _, other := range instances[:index+1] {
		if slices.Equal(other.At, instances[index].At) {
			ordinal++
		}
	}
	return options, fmt.Sprintf("%s#%d", placeText(instances[index].At), ordinal), nil
}

func (im *improviser) callName(s *shard) string { return fmt.Sprint("r", s.numbered) }

func (im *improviser) fell(s *shard, level string) (string, error) {
	options, place, err := im.someList(s, level)
	if place == "" {
		return "", err
	}
	return fmt.Sprintf("%s remove %s %s", s.name, options, place), nil
}

func (im *improviser) plant(s *shard, level string) (string, error) {
	options, _, err := im.someList(s, level)
	parts := pick(im, "", "{scale: [2, 2, 2]}", fmt.Sprintf("{uid: seed%d}", im.IntN(4)))
	return fmt.Sprintf("%s add %s %d %s", s.name, options, im.place(), parts), err
}

// plantFlag always takes one uid, so that its additions and removals cross.
func (im *improviser) plantFlag(s *shard, level string) (string, error) {
	options, _, err := im.someList(s, level)
	return fmt.Sprintf("%s add %s %d {uid: flag}", s.name, options, im.place()), err
}

func (im *improviser) tend(s *shard, level string) (string, error) {
	options, place, err := im.someList(s, level)
	if place == "" {
		return "", err
	}
	parts := pick(im,
		fmt.Sprintf("{at: [%d, 0, 0]}", im.place()),
		fmt.Sprintf("{scale: [1, 1, %d]}", 1+im.IntN(3)),
		fmt.Sprintf("{values: {wood: %d}}", im.IntN(3)),
		"{values: {wood: null}}",
		"{rotation: [0, 0, 1, 0]}",
	)
	return fmt.Sprintf("%s change %s %s %s", s.name, options, place, parts), nil
}

func (im *improviser) passTime(*shard, string) (string, error) {
	im.clock += 1 + im.IntN(5)
	return fmt.Sprintf("world send {clock_advanced: {play_time: %d}}", im.clock), nil
}

// spawn often takes the last cart's name again, which a game that hasn't heard of that one may.
func (im *improviser) spawn(s *shard, level string) (string, error) {
	im.spawned += im.IntN(2)
	name := fmt.Sprint("Cart", im.spawned)
	actors, err := s.actorsIn(level)
	if err != nil || actors[name] != nil {
		return "", err
	}
	const format = "%s act level=%s as=%s {actor_spawned: {actor: %s, class: Cart, at: [%d, 0, 0]}}"
	return fmt.Sprintf(format, s.name, level, im.callName(s), name, im.place()), nil
}

func (im *improviser) handle(s *shard, level string) (string, error) {
	actors, err := s.actorsIn(level)
	delete(actors, defaultActor)
	if len(actors) == 0 {
		return "", err
	}
	name := pick(im, slices.Sorted(maps.Keys(actors))...)
	bodies := []string{
		fmt.Sprintf("actor_changed: {actor: %s, values: {gold: %d}}", name, im.IntN(9)),
		fmt.Sprintf("actor_changed: {actor: %s, add: {visits: 1}}", name),
		fmt.Sprintf("actor_changed: {actor: %s, to: [%d, 0, 0]}", name, im.place()),
	}
	if actors[name].Class == "Cart" {
		bodies = append(bodies, fmt.Sprintf("actor_destroyed: {actor: %s}", name))
		if other := im.someLevel(); other != level {
			bodies = append(bodies, fmt.Sprintf("actor_moved: {actor: %s, to_level: %s}", name, other))
		}
	}
	return fmt.Sprintf("%s act level=%s as=%s {%s}", s.name, level, im.callName(s), pick(im, bodies...)), nil
}

func (im *improviser) someLevel() string {
	return pick(im, slices.Sorted(maps.Keys(im.play.builds))...)
}

// stream has the game enter a level or leave one, but not its last.
func (im *improviser) stream(s *shard, _ string) (string, error) {
	level := im.someLevel()
	switch {
	case s.levels[level] == nil:
		return fmt.Sprintf("%s enter stream_in level=%s %s", s.name, level, pick(im, "", "shift")), nil
	case len(s.levels) > 1 && im.IntN(2) == 0:
		return fmt.Sprintf("%s leave level=%s", s.name, level), nil
	default:
		return "", nil
	}
}

// breakSomething is sparing, since a client waits a moment before it connects again.
func (im *improviser) breakSomething(s *shard, _ string) (string, error) {
	switch chance := im.IntN(20); {
	case chance == 0:
		return "service restart", nil
	case chance < 5:
		return s.name + " line cut mend", nil
	default:
		return "", nil
	}
}
