package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/coppice/coppice/events"
)

// The names that a script means unless it gives others.
const (
	defaultLevel     = "Forest"
	defaultActor     = "Foliage"
	defaultComponent = "Pines"
)

// play is one playing of a script. It belongs to one goroutine.
type play struct {
	settings
	cast []*pool
	// turn picks the transport, where a driver has a choice.
	turn int
	// ctx ends with the suite, and step when the present step has had all of the patience.
	ctx, step context.Context

	folder  string
	service service
	// shards are in the order in which the script first names them.
	shards []*shard

	// builds has each level's design as the games have it, and prefabs what they make of each spawned class.
	builds  map[string]*events.Design
	prefabs map[string]*events.Actor
	// manifests are by the names that the script gives them.
	manifests map[string]string
	barriers  int
	// filled counts the calls that fill has had accepted.
	filled int
	// improviser is nil until there is random play.
	improviser *improviser
}

// playVerbs are those whose subject is no shard. A verb returns its outcome in the scripts' words, which is empty if
// all went plainly.
func playVerbs() map[string]func(*play, *step) (string, error) {
	return map[string]func(*play, *step) (string, error){
		"service start":   (*play).startService,
		"service kill":    (*play).killService,
		"service restart": (*play).restartService,
		"world design":    (*play).design,
		"world import":    (*play).importDesign,
		"world prefab":    (*play).prefab,
		"world send":      (*play).send,
		"world fell":      (*play).fell,
		"world rollback":  (*play).rollback,
		"world revert":    (*play).revert,
		"world trim":      (*play).trim,
		"world log":       (*play).log,
		"world filled":    (*play).checkFilled,
		"world batches":   (*play).countBatches,
		"world shards":    (*play).listShards,
		"all play":        (*play).playAtRandom,
		"all agree":       (*play).agree,
	}
}

func (p *play) run(script *script, parent string) (err error) {
	p.folder, err = os.MkdirTemp(parent, script.name)
	if err != nil {
		return err
	}
	p.builds = map[string]*events.Design{}
	p.prefabs = map[string]*events.Actor{}
	p.manifests = map[string]string{}
	return p.clearAway(p.playLines(script))
}

func (p *play) playLines(script *script) error {
	if len(script.lines) == 0 {
		return errors.New("the scenario has no steps")
	}
	lines := slices.Clone(script.lines)
	if !strings.HasPrefix(lines[0].text, "service start") {
		lines = slices.Insert(lines, 0, scriptLine{1, "service start"})
	}
	lines = append(lines, scriptLine{lines[len(lines)-1].number + 1, "all agree"})
	for _, line := range lines {
		if err := p.playLine(line.text); err != nil {
			return fmt.Errorf("%s:%d: %s\n%w", script.path, line.number, shortened(line.text), err)
		}
	}
	return nil
}

func (p *play) playLine(text string) error {
	step, err := parseStep(text)
	if err != nil {
		return err
	}
	got, err := p.perform(step)
	switch {
	case err != nil:
		return err
	case len(step.words) > 0:
		return fmt.Errorf("%s doesn't take %q", step.verb, step.words)
	case got != step.want:
		return fmt.Errorf("got  %s\nwant %s", shortened(cmp.Or(got, "no remark")), cmp.Or(step.want, "no remark"))
	}
	return nil
}

func (p *play) perform(step *step) (string, error) {
	outer := p.step
	ctx, cancel := context.WithTimeout(p.ctx, p.patience)
	p.step = ctx
	defer func() {
		cancel()
		p.step = outer
	}()

	if verb := playVerbs()[step.subject+" "+step.verb]; verb != nil {
		return verb(p, step)
	}
	verb := shardVerbs[step.verb]
	if verb == nil {
		return "", fmt.Errorf("%s can't %s; the README lists the verbs", step.subject, step.verb)
	}
	s, err := p.shardNamed(step.subject)
	if err != nil {
		return "", err
	}
	s.failureText = ""
	got, err := verb(s, step)
	if err == nil && got != step.want && s.failureText != "" {
		got += ": " + s.failureText
	}
	return got, err
}

// poll waits until a condition holds.
func (p *play) poll(what string, holds func() (bool, error)) error {
	for {
		done, err := holds()
		if done || err != nil {
			return err
		}
		if err := p.pause(what); err != nil {
			return err
		}
	}
}

// pause leaves the cores to others for a moment, and fails once the step is out of time.
func (p *play) pause(what string) error {
	select {
	case <-time.After(2 * time.Millisecond):
		return nil
	case <-p.step.Done():
		return fmt.Errorf("gave up waiting until %s", what)
	}
}

// clearAway ends all that the play has started. It returns the play's failure, if any, with what may explain it.
func (p *play) clearAway(failure error) error {
	for _, s := range p.shards {
		if failure == nil {
			failure = s.release()
		}
	}
	for _, s := range p.shards {
		failure = errors.Join(failure, s.abandon())
	}
	if p.service.process != nil {
		_, _ = p.killService(nil) // It is running.
	}
	return errors.Join(failure, os.RemoveAll(p.folder))
}

func (p *play) describeShards() string {
	var kinds []string
	for _, s := range p.shards {
		kinds = append(kinds, s.drivers.variant.String()+" over "+s.transport)
	}
	return cmp.Or(strings.Join(slices.Compact(kinds), ", "), namesOf(p.cast))
}
