package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/coppice/coppice/events"
)

// This file has the verbs that look at what a game has been told.

// listHeard gives the events of some types that the watch has given since the last look, with their writers.
func (s *shard) listHeard(step *step) (string, error) {
	if err := s.catchUp(); err != nil {
		return "", err
	}
	heard := s.heard
	s.heard = nil
	return eventsText(heard, step.rest()), nil
}

// eventsText writes the events of some types with their writers, as in "instance_removed(a) 3×instance_added(b)".
func eventsText(list []*events.Event, types []string) string {
	var words []string
	last := ""
	repeats := 0
	for _, event := range list {
		if !slices.Contains(types, event.Type()) {
			continue
		}
		text := strings.TrimSuffix(event.Type()+"("+event.Shard+")", "()")
		if text == last {
			repeats++
			words[len(words)-1] = fmt.Sprintf("%d×%s", repeats, text)
			continue
		}
		words = append(words, text)
		last = text
		repeats = 1
	}
	return sentence(words)
}

// countTouched gives the number of the client's calls to the lists since the last look.
func (s *shard) countTouched(*step) (string, error) {
	err := s.catchUp()
	touched := s.touched
	s.touched = 0
	return strconv.Itoa(touched), err
}

// nextError waits for a failure that no call waits for.
func (s *shard) nextError(*step) (string, error) {
	if err := s.tickUntil("has an error", func() bool { return len(s.unasked) > 0 }); err != nil {
		return "", err
	}
	failure := s.unasked[0]
	s.unasked = s.unasked[1:]
	s.describe(failure)
	return failure.code, nil
}

// ignore catches up, and forgets the failures with a code, which a client may or may not have given.
func (s *shard) ignore(step *step) (string, error) {
	codes := step.rest()
	err := s.settle()
	s.unasked = slices.DeleteFunc(s.unasked, func(o *outcome) bool { return slices.Contains(codes, o.code) })
	return "", err
}

// nextLost waits until as many levels are lost as the step expects.
func (s *shard) nextLost(step *step) (string, error) {
	expected := len(strings.Fields(step.want))
	err := s.tickUntil("has lost its levels", func() bool { return len(s.lost) >= expected })
	lost := slices.Sorted(slices.Values(s.lost))
	s.lost = nil
	return sentence(lost), err
}

// complains waits until the game is told of a cause, by a failure or as trouble.
func (s *shard) complains(step *step) (string, error) {
	cause := strings.Join(step.rest(), " ")
	if cause == "address" && len(s.lines) > 0 {
		cause = s.lines[0].address()
	}
	var told string
	err := s.tickUntil("is told of the "+cause, func() bool {
		told = s.complaints()
		return strings.Contains(strings.ToLower(told), cause)
	})
	if err != nil {
		return "", fmt.Errorf("%w; it has been told %q", err, shortened(told))
	}
	for _, secret := range append(slices.Collect(maps.Values(s.play.service.secrets)), wrongSecret) {
		if strings.Contains(told+s.driver.stderr.String(), secret) {
			return "", errors.New("the client has given away its secret")
		}
	}
	s.trouble = nil
	return "", nil
}

func (s *shard) complaints() string {
	texts := slices.Clone(s.trouble)
	for _, failure := range slices.AppendSeq(slices.Clone(s.unasked), maps.Values(s.calls)) {
		if failure != nil && failure.code != "" {
			texts = append(texts, failure.String())
		}
	}
	return strings.Join(texts, "\n")
}

// logged waits until the log has an event of the shard's, whether or not the shard knows.
func (s *shard) logged(step *step) (string, error) {
	kind := strings.Join(step.rest(), " ")
	return "", s.play.poll("the log has "+kind, func() (bool, error) {
		if _, err := s.tick(usualBudget); err != nil {
			return false, err
		}
		log, err := s.play.history()
		isIt := func(event *events.Event) bool { return event.Shard == s.name && event.Type() == kind }
		return slices.ContainsFunc(log, isIt), err
	})
}

// kept waits until a file of the outbox holds a word. A client may write it a moment after the call.
func (s *shard) kept(step *step) (string, error) {
	text := strings.Join(step.rest(), " ")
	return "", s.play.poll("the outbox holds "+text, func() (bool, error) {
		paths, err := filepath.Glob(filepath.Join(s.outbox(), "*"))
		return slices.ContainsFunc(paths, func(path string) bool {
			data, _ := os.ReadFile(path) // The client may have replaced it meanwhile.
			return bytes.Contains(data, []byte(text))
		}), err
	})
}
