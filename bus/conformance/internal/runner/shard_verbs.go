package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/coppice/coppice/bus/conformance/internal/word"
	"github.com/coppice/coppice/events"
)

var shardVerbs = map[string]func(*shard, *step) (string, error){
	"open":  (*shard).open,
	"close": (*shard).close,
	"drop":  (*shard).drop,
	"kill":  (*shard).kill,
	"tick":  (*shard).tickOnce,
	"stall": (*shard).stall,
	"line":  (*shard).setLine,
	"enter": (*shard).enter,
	"leave": (*shard).leave,

	"send":   (*shard).send,
	"act":    (*shard).act,
	"flush":  (*shard).flush,
	"await":  (*shard).awaitNamed,
	"state":  (*shard).state,
	"push":   (*shard).push,
	"bind":   (*shard).bind,
	"remove": (*shard).remove,
	"change": (*shard).change,
	"add":    (*shard).add,
	"clear":  (*shard).clear,
	"sync":   (*shard).sync,
	"fill":   (*shard).fill,

	"has":       (*shard).has,
	"shows":     (*shard).shows,
	"counts":    (*shard).counts,
	"key":       (*shard).key,
	"actors":    (*shard).actors,
	"heard":     (*shard).listHeard,
	"touched":   (*shard).countTouched,
	"error":     (*shard).nextError,
	"ignores":   (*shard).ignore,
	"lost":      (*shard).nextLost,
	"complains": (*shard).complains,
	"logged":    (*shard).logged,
	"kept":      (*shard).kept,
}

func (s *shard) open(step *step) (string, error) {
	s.session = newSession()
	options, err := s.openOptions(step)
	if err != nil {
		return "", err
	}
	for _, prefab := range s.play.prefabs {
		if _, err := s.ask("prefab", word.Of(prefab)); err != nil {
			return "", err
		}
	}
	s.isOpen = true
	failure, err := s.call(step, "open", options...)
	if failure != "" {
		s.isOpen = false
	}
	return failure, err
}

func (s *shard) openOptions(step *step) ([]string, error) {
	addresses, err := step.number("addresses", 1)
	if err != nil {
		return nil, err
	}
	var urls []string
	for nth := range addresses {
		l, err := s.line(nth)
		if err != nil {
			return nil, err
		}
		urls = append(urls, s.play.service.scheme(s.transport)+"://"+l.address())
	}
	options := map[string]string{
		"url":    strings.Join(urls, ","),
		"world":  step.option("world", worldName),
		"shard":  step.option("shard", s.name),
		"design": s.play.manifests[step.option("design", "")],
	}
	for _, name := range []string{"lease", "settle", "buffer", "space"} {
		options[name] = step.option(name, "")
	}
	s.engine = options["space"]
	s.frame = engines[s.engine].frame
	if step.flag("outbox") {
		options["outbox"] = s.outbox()
		err = os.MkdirAll(s.outbox(), 0o700)
	}
	if s.play.service.secrets != nil {
		err = errors.Join(err, s.addLogin(step, options))
	}
	var words []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if options[name] != "" {
			words = append(words, name+"="+options[name])
		}
	}
	return words, err
}

// wrongSecret is as long as a real one must be.
const wrongSecret = "XQ7WRONGWRONGWRONG7QX"

func (s *shard) addLogin(step *step, options map[string]string) (err error) {
	options["user"] = step.option("user", "shard")
	options["secret"] = s.play.service.secrets[options["user"]]
	options["ca"] = s.play.certificate("keys")
	if step.flag("secret=wrong") {
		options["secret"] = wrongSecret
	}
	if step.flag("ca=wrong") {
		options["ca"], err = s.play.makeKeys("other-keys")
	}
	return err
}

// outbox is the same folder for all shards of a scenario, so that one can meet another's.
func (s *shard) outbox() string { return filepath.Join(s.play.folder, "outbox") }

func (s *shard) close(step *step) (string, error) {
	s.isOpen = false
	return s.call(step, "close")
}

func (s *shard) drop(*step) (string, error) {
	_, err := s.ask("drop")
	s.session = newSession()
	return "", errors.Join(err, s.driver.checkSanitizers())
}

func (s *shard) kill(*step) (string, error) {
	s.driver.kill()
	if err := s.driver.checkSanitizers(); err != nil {
		return "", err
	}
	s.driver = nil
	s.session = newSession()
	return "", nil
}

func (s *shard) tickOnce(step *step) (string, error) {
	budget, err := step.number("budget", usualBudget)
	if err == nil {
		_, err = s.tick(budget)
	}
	return "", err
}

// stall hangs the game's loop, and leaves the client's own threads to do what they will.
func (s *shard) stall(step *step) (string, error) {
	duration, err := time.ParseDuration(strings.Join(step.rest(), ""))
	if err == nil {
		time.Sleep(duration)
	}
	return "", err
}

var conditions = map[string]condition{"mend": sound, "hold": held, "mute": mute, "cut": cut}

func (s *shard) setLine(step *step) (string, error) {
	nth, err := step.number("address", 1)
	if err != nil {
		return "", err
	}
	l, err := s.line(max(nth, 1) - 1)
	if err != nil {
		return "", err
	}
	for _, name := range step.rest() {
		to, known := conditions[name]
		if !known {
			return "", fmt.Errorf("a line can't %s", name)
		}
		l.set(to)
	}
	return "", nil
}

func (s *shard) enter(step *step) (string, error) {
	level := step.level()
	lists := "swap"
	if step.flag("shift") {
		lists = "shift"
	}
	entry := &events.LevelEntered{Takeover: step.flag("takeover")}
	if step.flag("stream_in") {
		entry.By = events.Entry_stream_in
	}
	isAwaited := !step.flag("unawaited")
	budget, err := step.number("budget", 0)
	if err != nil {
		return "", err
	}
	design, err := step.design()
	if err != nil {
		return "", err
	}
	if design.SizeVT() == 0 {
		design = cmp.Or(s.play.builds[level], design)
	}

	before := s.restored[level]
	s.levels[level] = design
	if _, err := s.ask("enter", level, lists, word.Of(design), word.Of(entry)); err != nil || !isAwaited {
		return "", err
	}
	hasEnded := func() bool { return s.restored[level] > before || len(s.unasked) > 0 }
	remark := ""
	if budget > 0 {
		remark, err = s.loadWithin(budget, hasEnded)
	}
	if err == nil {
		err = s.tickUntil("has restored "+level, hasEnded)
	}
	if err != nil || s.restored[level] > before {
		return remark, err
	}
	delete(s.levels, level)
	return s.nextError(step)
}

// loadWithin ticks with a small budget, until it is clear whether a load's changes come in one tick or in several.
func (s *shard) loadWithin(budget int, hasEnded func() bool) (string, error) {
	// A client may spend many ticks on a state before it touches a list, so there is a pause only now and then.
	const several, ticksAPause = 3, 50
	frames := 0
	for ticks := 1; frames < several && !hasEnded(); ticks++ {
		before := s.touched
		_, err := s.tick(budget)
		if s.touched > before {
			frames++
		}
		if err == nil && ticks%ticksAPause == 0 {
			err = s.play.pause(s.name + " loads")
		}
		if err != nil {
			return "", err
		}
	}
	if frames < several {
		return "at once", nil
	}
	return "over several frames", nil
}

func (s *shard) leave(step *step) (string, error) {
	level := step.level()
	delete(s.levels, level)
	_, err := s.ask("leave", level)
	return "", err
}
