package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/coppice/coppice/bus/conformance/internal/word"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer/space"
)

const (
	// usualBudget is the microseconds of a tick, unless a script gives others.
	usualBudget = 5000
	// recentLines is how many of the last commands and notes a verbose failure shows.
	recentLines = 40
)

// shard is a game that a script names: a driver, the lines between it and the service, and all that it has noted.
type shard struct {
	play      *play
	name      string
	drivers   *pool
	driver    *driver
	transport string
	lines     []*line
	// recent has the last commands and notes.
	recent []string
	// failureText is that of the last failure which the present step has put into words.
	failureText string

	session
}

// session is what the runner knows of a game since its client was opened.
type session struct {
	// isOpen is true while the client should work.
	isOpen bool
	engine string
	frame  space.Frame
	// levels has the game's own design of each level that it is in.
	levels map[string]*events.Design

	// calls has the outcome of each call that has been made and not yet looked at. That is nil until it comes.
	calls    map[string]*outcome
	numbered int
	// unasked has the failures that nobody waited for, and lost the levels that were lost, until a step looks at them.
	unasked []*outcome
	lost    []string
	trouble []string

	restored map[string]int
	// heard has the watch's events until a step looks at them, and heardThrough the last seq of each level.
	heard        []*events.Event
	heardThrough map[string]uint64
	// barrier is the number of the last one heard.
	barrier int
	touched int
}

// outcome is a done or a failed note.
type outcome struct {
	// message is a done note's. code is empty then.
	message                  string
	code, index, issue, text string
}

func (o *outcome) String() string { return o.code + ": " + o.text }

func newSession() session {
	return session{
		levels:       map[string]*events.Design{},
		calls:        map[string]*outcome{},
		restored:     map[string]int{},
		heardThrough: map[string]uint64{},
	}
}

// shardNamed returns a shard with a running driver.
func (p *play) shardNamed(name string) (*shard, error) {
	i := slices.IndexFunc(p.shards, func(s *shard) bool { return s.name == name })
	if i < 0 {
		i = len(p.shards)
		p.shards = append(p.shards, &shard{play: p, name: name, drivers: p.cast[i%len(p.cast)], session: newSession()})
	}
	s := p.shards[i]
	if s.driver != nil {
		return s, nil
	}
	var err error
	s.driver, err = s.drivers.take(p.ctx, p.patience)
	if err != nil {
		return nil, err
	}
	s.transport = p.transport
	if speaks := s.driver.speaks; !slices.Contains(speaks, p.transport) {
		s.transport = speaks[(p.turn+s.drivers.turn)%len(speaks)]
	}
	return s, nil
}

// line returns the line behind the shard's nth address, which counts from 0.
func (s *shard) line(nth int) (*line, error) {
	transport := s.transport
	for len(s.lines) <= nth {
		l, err := layLine(func() string { return s.play.service.address(transport) })
		if err != nil {
			return nil, err
		}
		s.lines = append(s.lines, l)
	}
	return s.lines[nth], nil
}

// release hands the driver on to the next scenario.
func (s *shard) release() error {
	if s.driver == nil {
		return nil
	}
	if _, err := s.drop(nil); err != nil {
		return err
	}
	s.drivers.giveBack(s.driver)
	s.driver = nil
	return nil
}

// abandon closes the lines. A driver that wasn't released is killed, and what it has to say is returned.
func (s *shard) abandon() error {
	var account error
	if s.driver != nil {
		s.driver.kill()
		account = s.driver.lastWords()
		if s.play.verbose {
			account = errors.Join(account, fmt.Errorf("the last lines:\n%s", strings.Join(s.recent, "\n")))
		}
	}
	for _, l := range s.lines {
		l.close()
	}
	if account != nil {
		return fmt.Errorf("%s: %w", s.name, account)
	}
	return nil
}

// ask gives the driver a command, and takes in its notes. It returns the words of the one that answers a question.
func (s *shard) ask(words ...string) ([]string, error) {
	answer, _, err := s.askAndCount(words...)
	return answer, err
}

func (s *shard) askAndCount(words ...string) (answer []string, notes int, err error) {
	command := strings.Join(words, " ")
	lines, err := s.driver.ask(command, s.play.patience)
	if words[0] != "tick" || len(lines) > 0 {
		s.remember("> " + command)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", s.name, err)
	}
	for _, line := range lines {
		s.remember("< " + line)
		note := strings.Split(line, " ")
		if slices.Contains([]string{"list", "key", "actors", "none"}, note[0]) {
			answer = note
		} else if err := s.takeNote(note); err != nil {
			return nil, 0, fmt.Errorf("%s notes %q: %w", s.name, shortened(line), err)
		}
	}
	return answer, len(lines), nil
}

func (s *shard) remember(line string) {
	s.recent = append(s.recent[max(0, len(s.recent)-recentLines):], shortened(line))
}

func (s *shard) takeNote(note []string) error {
	switch kind := note[0]; {
	case kind == "done" && len(note) == 3:
		return s.conclude(note[1], &outcome{message: note[2]})
	case kind == "failed" && len(note) > 5:
		failure := &outcome{code: note[2], index: note[3], issue: note[4], text: strings.Join(note[5:], " ")}
		if note[1] != word.None {
			return s.conclude(note[1], failure)
		}
		s.unasked = append(s.unasked, failure)
	case kind == "trouble":
		s.trouble = append(s.trouble, strings.Join(note[1:], " "))
	case kind == "restored" && len(note) == 2:
		s.restored[note[1]]++
	case kind == "lost" && len(note) == 2:
		delete(s.levels, note[1])
		s.lost = append(s.lost, note[1])
	case kind == "event" && len(note) == 2:
		return s.hear(note[1])
	case kind == "touched" && len(note) == 2:
		n, err := strconv.Atoi(note[1])
		s.touched += n
		return err
	default:
		return errors.New("the protocol has no such note")
	}
	return nil
}

func (s *shard) conclude(call string, result *outcome) error {
	earlier, made := s.calls[call]
	if !made || earlier != nil {
		return errors.New("no such call is waiting for its outcome")
	}
	s.calls[call] = result
	return nil
}

func (s *shard) hear(encoded string) error {
	event := new(events.Event)
	if err := word.Parse(encoded, event); err != nil {
		return err
	}
	if last := s.heardThrough[event.Level]; event.Seq <= last {
		return fmt.Errorf("seq %d comes after seq %d, but each event must come once and in order", event.Seq, last)
	}
	s.heardThrough[event.Level] = event.Seq
	if record := event.GetGameRecordSet(); record.GetKey() == barrierKey {
		var err error
		s.barrier, err = strconv.Atoi(string(record.Data))
		return err
	}
	s.heard = append(s.heard, event)
	return nil
}

// tick reports whether the driver had anything to note.
func (s *shard) tick(budget int) (busy bool, err error) {
	_, notes, err := s.askAndCount("tick", strconv.Itoa(budget))
	return notes > 0, err
}

// tickUntil runs the game's loop until a condition holds. If it holds already, the game isn't ticked.
func (s *shard) tickUntil(what string, holds func() bool) error {
	for !holds() {
		busy, err := s.tick(usualBudget)
		if err == nil && (!busy || s.play.step.Err() != nil) {
			err = s.play.pause(s.name + " " + what)
		}
		if err != nil {
			return errors.Join(err, s.checkNothingUnasked())
		}
	}
	return nil
}

// checkNothingUnasked fails if the client has told of something that no step has expected.
func (s *shard) checkNothingUnasked() error {
	if len(s.unasked) > 0 {
		return fmt.Errorf("%s has had an error that no step expects: %s", s.name, s.unasked[0])
	}
	if len(s.lost) > 0 {
		return fmt.Errorf("%s has lost %s, which no step expects", s.name, s.lost[0])
	}
	return nil
}
