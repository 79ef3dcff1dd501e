package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/bus/conformance/internal/word"
	"github.com/coppice/coppice/events"
)

// This file holds a game to the service's state, once nothing more is on its way to either.
//
// The runner can't ask a client how far it has read. So it writes a barrier, which is a game record of the whole world,
// and ticks the game until the watch has given that. A client may still be fetching a state then, so a game that
// differs gets further barriers for as long as the patience lasts. And since a game may pass through the right state on
// its way to a wrong one, it must be right after two barriers in a row.

const (
	barrierKey = "barrier"
	// barrierLife is how long a barrier is waited for. A watch that began after it will never give it.
	barrierLife = time.Second
)

// catchUp ticks the game until its own events are stored, and it has heard all that the log has.
func (s *shard) catchUp() error {
	if _, err := s.callAs("", "flush"); err != nil {
		return err
	}
	if err := s.play.awaitDecided(); err != nil {
		return err
	}
	first := s.play.barriers + 1
	for s.barrier < first {
		s.play.barriers++
		record := &events.GameRecord{Key: barrierKey, Data: []byte(strconv.Itoa(s.play.barriers))}
		if _, err := s.play.write(&events.Event{Body: &events.Event_GameRecordSet{GameRecordSet: record}}); err != nil {
			return err
		}
		written := time.Now()
		isOver := func() bool { return s.barrier >= first || time.Since(written) > barrierLife }
		if err := s.tickUntil("has heard all of the log", isOver); err != nil {
			return err
		}
	}
	return nil
}

// settle waits until the game's actors and lists are as the state says.
func (s *shard) settle() error {
	var difference error
	for inARow := 0; inARow < 2; {
		err := s.catchUp()
		if err == nil {
			err = s.compare()
		}
		_, differs := errors.AsType[mismatch](err)
		switch {
		case err == nil:
			inARow++
		case differs:
			difference = err
			inARow = 0
			time.Sleep(20 * time.Millisecond) // Each try is a write.
		case difference != nil && s.play.step.Err() != nil:
			return errors.Join(difference, s.checkNothingUnasked())
		default:
			return err
		}
	}
	return nil
}

// agree holds all the games that are open to the state. It ends every scenario.
func (p *play) agree(*step) (string, error) {
	open := slices.DeleteFunc(slices.Clone(p.shards), func(s *shard) bool { return !s.isOpen })
	for _, s := range open {
		if err := s.awaitAll(); err != nil {
			return "", err
		}
	}
	for _, s := range open {
		if len(s.levels) > 0 {
			if err := s.settle(); err != nil {
				return "", err
			}
		}
		if err := s.checkNothingUnasked(); err != nil {
			return "", err
		}
	}
	return "", nil
}

// awaitAll waits for the calls that no step has looked at, none of which may fail.
func (s *shard) awaitAll() error {
	if _, err := s.begin("", "flush"); err != nil {
		return err
	}
	for _, call := range slices.Sorted(maps.Keys(s.calls)) {
		result, err := s.await(call)
		if err != nil {
			return err
		}
		if result.code != "" {
			return fmt.Errorf("%s's call %s has failed, which no step expects: %s", s.name, call, result)
		}
	}
	return nil
}

// mismatch is a difference between a game and the state, which may yet pass.
type mismatch string

func (m mismatch) Error() string { return string(m) }

// differ returns a mismatch that names what only one side has, or nil.
func (s *shard) differ(what string, game, state []string) error {
	surplus := map[string]int{}
	for _, text := range game {
		surplus[text]++
	}
	for _, text := range state {
		surplus[text]--
	}
	var onlyGame, onlyState []string
	for text, n := range surplus {
		onlyGame = append(onlyGame, slices.Repeat([]string{text}, max(0, n))...)
		onlyState = append(onlyState, slices.Repeat([]string{text}, max(0, -n))...)
	}
	if len(onlyGame)+len(onlyState) == 0 {
		return nil
	}
	slices.Sort(onlyGame)
	slices.Sort(onlyState)
	return mismatch(strings.Join([]string{
		fmt.Sprintf("%s (%s) differs from the state in %s", s.name, s.drivers.variant, what),
		"only the game has:  " + shortened(sentence(onlyGame)),
		"only the state has: " + shortened(sentence(onlyState)),
	}, "\n"))
}

func (s *shard) compare() error {
	for _, level := range slices.Sorted(maps.Keys(s.levels)) {
		state, err := s.play.service.admin.State(s.play.step, worldName, &events.StateRequest{Level: level})
		if err != nil {
			return err
		}
		want := levelModel{design: s.inCoppiceSpace(s.levels[level]), prefabs: s.play.prefabs}
		if len(state.Levels) > 0 {
			want.saved = state.Levels[0]
		}
		if err := s.compareLevel(level, want); err != nil {
			return err
		}
	}
	return nil
}

func (s *shard) compareLevel(level string, want levelModel) error {
	wanted := want.actors()
	if s.engine == "" { // The protocol leaves it open in which space an engine's game keeps its actors.
		got, err := s.actorsIn(level)
		if err != nil {
			return err
		}
		if err := s.differ("the actors of "+level, actorTexts(got), actorTexts(wanted)); err != nil {
			return err
		}
	}
	for _, actor := range slices.Sorted(maps.Keys(wanted)) {
		for _, component := range want.componentsOf(actor) {
			list := listName{level, actor, component.Name}
			if err := s.compareList(list, want.instances(actor, component)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *shard) compareList(list listName, want []*events.InstanceState) error {
	got, err := s.contents(list)
	if errors.Is(err, errNoList) {
		return mismatch(s.name + ": " + err.Error())
	}
	if err != nil {
		return err
	}
	if s.engine != "" {
		shared := new(events.Component) // Converting it converts got, whose numbers it shares.
		for _, in := range got {
			placed := &events.Instance{At: in.At, Rotation: in.Rotation, Scale: in.Scale}
			shared.Instances = append(shared.Instances, placed)
		}
		s.frame.Convert(&events.Design{Actors: []*events.Actor{{Components: []*events.Component{shared}}}})
	}
	return s.differ(list.String(), instanceTexts(got), instanceTexts(want))
}

func (s *shard) inCoppiceSpace(design *events.Design) *events.Design {
	if s.engine == "" {
		return design
	}
	design = proto.CloneOf(design)
	s.frame.Convert(design)
	return design
}

// actorsIn returns the actors that the game has in a level, each laid over its design.
func (s *shard) actorsIn(level string) (map[string]*events.ActorState, error) {
	answer, err := s.ask("actors", level)
	if err != nil {
		return nil, err
	}
	if len(answer) != 2 {
		return nil, fmt.Errorf("%s doesn't have the level %s", s.name, level)
	}
	reported := new(events.LevelState)
	if err := word.Parse(answer[1], reported); err != nil {
		return nil, err
	}
	actors := map[string]*events.ActorState{}
	for _, actor := range reported.Actors {
		if actors[actor.Actor] != nil {
			return nil, fmt.Errorf("%s has two actors called %s", s.name, actor.Actor)
		}
		actors[actor.Actor] = wholeActor(placedActor(s.levels[level], actor.Actor), actor)
	}
	return actors, nil
}

func actorTexts(actors map[string]*events.ActorState) []string {
	var texts []string
	for _, actor := range actors {
		texts = append(texts, actorText(actor))
	}
	return texts
}
