package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/bus/conformance/internal/word"
	"github.com/coppice/coppice/events"
)

// listName names one of a game's lists.
type listName struct{ level, actor, component string }

func (n listName) String() string { return n.level + " " + n.actor + " " + n.component }

// list reads "level=LEVEL" and "in=ACTOR/COMPONENT".
func (s *step) list() listName {
	actor, component, _ := strings.Cut(s.option("in", defaultActor+"/"+defaultComponent), "/")
	return listName{s.level(), actor, component}
}

var errNoList = errors.New("the game has no such list")

// contents returns a list as it is now, in its own order.
func (s *shard) contents(list listName) ([]*events.InstanceState, error) {
	answer, err := s.ask("list", list.String())
	if err != nil {
		return nil, err
	}
	if len(answer) != 2 {
		return nil, fmt.Errorf("%w as %s", errNoList, list)
	}
	component := new(events.ComponentState)
	err = word.Parse(answer[1], component)
	return component.Instances, err
}

// indexOf finds the instance that stands in a place. "100#2" is the second that the list has there.
func (s *shard) indexOf(list listName, text string) (string, error) {
	text, ordinal, _ := strings.Cut(text, "#")
	toPass, _ := strconv.Atoi(ordinal) // Without one, it is the first.
	place, err := parsePlace(text)
	if err != nil {
		return "", err
	}
	instances, err := s.contents(list)
	if err != nil {
		return "", err
	}
	for index, instance := range instances {
		if slices.Equal(instance.At, place) {
			toPass--
			if toPass <= 0 {
				return strconv.Itoa(index), nil
			}
		}
	}
	return "", fmt.Errorf("nothing stands at %s in %s", text, shortened(sentence(instanceTexts(instances))))
}

// editArguments returns the words that follow LIST in a command for one place.
type editArguments func(list listName, place string) ([]string, error)

// edit makes a call for each place that the step names, and joins their outcomes.
func (s *shard) edit(step *step, command string, argsFor editArguments) (string, error) {
	list := step.list()
	name := step.callName()
	places, err := expandRanges(step.rest())
	if err != nil {
		return "", err
	}
	var outcomes []string
	for _, place := range places {
		args, err := argsFor(list, place)
		if err != nil {
			return "", err
		}
		outcome, err := s.callAs(name, command, append([]string{list.String()}, args...)...)
		if err != nil {
			return "", err
		}
		outcomes = append(outcomes, strings.Fields(outcome)...)
	}
	return strings.Join(outcomes, " "), nil
}

func (s *shard) remove(step *step) (string, error) {
	return s.edit(step, "remove", func(list listName, place string) ([]string, error) {
		index, err := s.indexOf(list, place)
		return []string{index}, err
	})
}

func (s *shard) change(step *step) (string, error) {
	parts := new(events.InstanceState)
	if err := step.parse(parts); err != nil {
		return "", err
	}
	return s.edit(step, "change", func(list listName, place string) ([]string, error) {
		index, err := s.indexOf(list, place)
		return []string{index, word.Of(parts)}, err
	})
}

func (s *shard) add(step *step) (string, error) {
	instance := new(events.InstanceState)
	if err := step.parse(instance); err != nil {
		return "", err
	}
	return s.edit(step, "add", func(_ listName, place string) (args []string, err error) {
		instance.At, err = parsePlace(place)
		return []string{word.Of(instance)}, err
	})
}

func (s *shard) clear(step *step) (string, error) { return s.call(step, "clear", step.list().String()) }

func (s *shard) sync(step *step) (string, error) {
	list := step.list()
	component := new(events.Component)
	if err := step.parse(component); err != nil {
		return "", err
	}
	plain, err := parseInstances(step.rest())
	if err != nil {
		return "", err
	}
	component.Instances = append(plain, component.Instances...)
	return s.callAs("", "sync", list.String(), word.Of(component))
}

// shows gives a list as it is, without letting the game hear anything first.
func (s *shard) shows(step *step) (string, error) {
	instances, err := s.contents(step.list())
	if errors.Is(err, errNoList) {
		return "no list", nil
	}
	return sentence(instanceTexts(instances)), err
}

// settled returns a list by place, once the game has caught up and all its lists are as the state says.
func (s *shard) settled(step *step) ([]*events.InstanceState, error) {
	list := step.list()
	if err := s.settle(); err != nil {
		return nil, err
	}
	instances, err := s.contents(list)
	return byPlace(instances), err
}

func (s *shard) has(step *step) (string, error) {
	instances, err := s.settled(step)
	if errors.Is(err, errNoList) {
		return "no list", nil
	}
	return sentence(instanceTexts(instances)), err
}

func (s *shard) counts(step *step) (string, error) {
	instances, err := s.settled(step)
	return strconv.Itoa(len(instances)), err
}

// key gives the tracker's key for the instance in a place, and holds it to leading back there.
func (s *shard) key(step *step) (string, error) {
	list := step.list()
	index, err := s.indexOf(list, strings.Join(step.rest(), ""))
	if err != nil {
		return "", err
	}
	answer, err := s.ask("key", list.String(), index)
	if err != nil {
		return "", err
	}
	if len(answer) != 3 || answer[2] != index {
		return "", fmt.Errorf("the key of index %s doesn't lead back to it: %q", index, answer)
	}
	key := new(events.InstanceKey)
	if err := word.Parse(answer[1], key); err != nil {
		return "", err
	}
	if key.Actor != list.actor || key.Component != list.component {
		return "", fmt.Errorf("%s is no key of %s", flow(key), list)
	}
	others := &events.InstanceKey{Nth: key.Nth, Added: key.Added, Id: key.Id, Uid: key.Uid}
	return placeText(key.At) + strings.TrimSuffix(flow(others), "{}"), nil
}

// actors gives the names of a level's actors, or the whole of those that the step names.
func (s *shard) actors(step *step) (string, error) {
	level := step.level()
	if err := s.settle(); err != nil {
		return "", err
	}
	actors, err := s.actorsIn(level)
	if err != nil {
		return "", err
	}
	names := step.rest()
	if len(names) == 0 {
		return sentence(slices.Sorted(maps.Keys(actors))), nil
	}
	var texts []string
	for _, name := range names {
		if actor := proto.CloneOf(actors[name]); actor != nil {
			actor.Class = ""
			texts = append(texts, actorText(actor))
		}
	}
	return sentence(texts), nil
}
