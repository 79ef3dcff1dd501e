package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/coppice/coppice/bus/conformance/internal/word"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// This file makes a client's calls, and waits for their outcomes.

// begin makes a call without waiting for it. If name is empty, it gets a number.
func (s *shard) begin(name, command string, args ...string) (string, error) {
	s.numbered++
	name = cmp.Or(name, strconv.Itoa(s.numbered))
	if name != word.None {
		s.calls[name] = nil
	}
	_, err := s.ask(append([]string{command, name}, args...)...)
	return name, err
}

func (s *shard) await(call string) (*outcome, error) {
	if _, made := s.calls[call]; !made {
		return nil, fmt.Errorf("%s has made no call as %q", s.name, call)
	}
	err := s.tickUntil("has the call's outcome", func() bool { return s.calls[call] != nil })
	result := s.calls[call]
	delete(s.calls, call)
	return result, err
}

// complete makes a call, waits for it, and reads its message. It returns the words for a failure, or none.
func (s *shard) complete(into codec.Message, command string, args ...string) (failure string, err error) {
	call, err := s.begin("", command, args...)
	if err != nil {
		return "", err
	}
	return s.finish(call, into)
}

func (s *shard) finish(call string, into codec.Message) (failure string, err error) {
	result, err := s.await(call)
	if err != nil {
		return "", err
	}
	if result.code != "" {
		return s.describe(result), nil
	}
	return "", word.Parse(result.message, into)
}

// describe writes a failure as in Conflict[1] AlreadyRemoved.
func (s *shard) describe(failure *outcome) string {
	s.failureText = failure.text
	text := failure.code
	if failure.index != word.None {
		text += "[" + failure.index + "]"
	}
	if failure.issue != word.None {
		text += " " + failure.issue
	}
	return text
}

// call makes the call of a step. It waits for the outcome, unless the step has "as=NAME" or "unawaited".
func (s *shard) call(step *step, command string, args ...string) (string, error) {
	return s.callAs(step.callName(), command, args...)
}

func (s *step) callName() string {
	if s.flag("unawaited") {
		return word.None
	}
	return s.option("as", "")
}

func (s *shard) callAs(name, command string, args ...string) (string, error) {
	call, err := s.begin(name, command, args...)
	if err != nil || name != "" {
		return "", err
	}
	return s.receipt(call)
}

func (s *shard) receipt(call string) (string, error) {
	receipt := new(events.Receipt)
	failure, err := s.finish(call, receipt)
	return cmp.Or(failure, receiptText(receipt)), err
}

func (s *shard) awaitNamed(step *step) (string, error) {
	return s.receipt(strings.Join(step.rest(), " "))
}

func (s *shard) send(step *step) (string, error) {
	list, err := step.events()
	if err != nil {
		return "", err
	}
	times, err := step.number("times", 1)
	if err != nil {
		return "", err
	}
	batch := &events.Batch{Events: slices.Repeat(list, times), Atomic: step.flag("atomic")}
	return s.call(step, "send", word.Of(batch))
}

func (s *shard) act(step *step) (string, error) {
	list, err := step.events()
	if err != nil || len(list) != 1 {
		return "", cmp.Or(err, errors.New("act takes one event"))
	}
	s.play.addPrefab(list[0])
	return s.call(step, "act", word.Of(list[0]))
}

func (s *shard) flush(step *step) (string, error) { return s.call(step, "flush") }

func (s *shard) bind(step *step) (string, error) {
	return s.callAs("", "bind", s.play.manifests[strings.Join(step.rest(), " ")])
}

// state gives the players' records, and the number of each level's removed instances.
func (s *shard) state(step *step) (string, error) {
	request := new(events.StateRequest)
	if err := step.parse(request); err != nil {
		return "", err
	}
	state := new(events.State)
	failure, err := s.complete(state, "state", word.Of(request))
	var words []string
	for _, player := range state.Players {
		words = append(words, flow(player))
	}
	for _, level := range state.Levels {
		for _, component := range level.Components {
			name := level.Level + "/" + component.Component
			words = append(words, fmt.Sprintf("%s: %d removed", name, len(component.Removed)))
		}
	}
	return cmp.Or(failure, sentence(words)), err
}

// fill sends an event again and again until the buffer is full.
func (s *shard) fill(step *step) (string, error) {
	const most = 1000
	list, err := step.events()
	if err != nil {
		return "", err
	}
	for taken := range most {
		call, err := s.begin("", "send", word.Of(&events.Batch{Events: list}))
		if err != nil {
			return "", err
		}
		if refusal := s.calls[call]; refusal != nil {
			delete(s.calls, call)
			s.play.filled += taken
			return s.describe(refusal), nil
		}
	}
	return "room for " + strconv.Itoa(most), nil
}
