package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coppice/coppice/internal/base/program"
)

// quickTime leaves one of the eight minutes for building.
const quickTime = 7 * time.Minute

// trial starts a server, measures it and stops it.
type trial struct {
	name string
	// measures are those of its figures that --only takes.
	measures []string
	run      func() error
}

func trialOf(run func() error, measures ...string) trial {
	return trial{name: measures[0], measures: measures, run: run}
}

// part is trials that run one after another, so that a change in the machine's speed meets them all.
type part struct {
	name string
	// A part has its most rounds, but a quick run stops at the least if it has no time for more.
	least, most int
	// onRequest says that only --only runs it.
	onRequest bool
	trials    []trial
}

// choose returns what the keys of --only need, or without any the usual parts.
// A key is a part, a measure or a ratio.
func choose(parts []part, keys []string) ([]part, error) {
	if len(keys) == 0 {
		return slices.DeleteFunc(parts, func(p part) bool { return p.onRequest }), nil
	}
	for _, key := range keys {
		if !slices.ContainsFunc(parts, func(p part) bool { return len(p.neededFor(key)) > 0 }) {
			return nil, unknownKey(key, parts)
		}
	}
	for i, p := range parts {
		parts[i].trials = p.neededFor(keys...)
	}
	return parts, nil
}

func (p part) neededFor(keys ...string) (needed []trial) {
	if slices.Contains(keys, p.name) {
		return p.trials
	}
	wanted := slices.Clone(keys)
	for _, r := range ratios {
		if slices.Contains(keys, r.key) {
			wanted = append(wanted, r.ours, r.theirs)
		}
	}
	for _, t := range p.trials {
		if slices.ContainsFunc(t.measures, func(measure string) bool { return slices.Contains(wanted, measure) }) {
			needed = append(needed, t)
		}
	}
	return needed
}

func unknownKey(key string, parts []part) error {
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	return program.Usagef("--only %s: give a ratio, one of its measures, or a part: %s", key, strings.Join(names, ", "))
}

// runParts gives each part its least rounds, and only then the further ones. rounds, unless 0, holds for all parts.
func (b *bench) runParts(parts []part, rounds int) error {
	took := make([]time.Duration, len(parts))
	for i, p := range parts {
		for range cmp.Or(rounds, p.least) {
			began := time.Now()
			if err := p.runRound(); err != nil {
				return err
			}
			took[i] = time.Since(began)
		}
	}
	if rounds > 0 {
		return nil
	}
	for extra := 1; extra < usualRounds; extra++ {
		for i, p := range parts {
			hasTime := !b.quick || time.Since(b.began)+took[i] < quickTime
			if p.least+extra > p.most || !hasTime {
				continue
			}
			if err := p.runRound(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p part) runRound() error {
	for _, t := range p.trials {
		if err := t.run(); err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
	}
	return nil
}
