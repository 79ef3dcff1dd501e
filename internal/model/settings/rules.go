// Package settings works out which settings apply to an actor (S1), and what they take (S2 to S6).
package settings

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/coppice/coppice/events"
)

const defaultMaxInstances = 1 << 20

// Rules are a world's rules with their defaults filled in.
type Rules struct {
	// Given is what rules_set said. It is nil until then.
	Given *events.Rules
	// order lists the save rules from the one that applies last.
	order []int
}

// NewRules takes checked rules, or nil for the defaults.
func NewRules(given *events.Rules) *Rules {
	r := &Rules{Given: given}
	for i := range given.GetSaveRules() {
		r.order = append(r.order, i)
	}
	slices.SortFunc(r.order, func(a, b int) int {
		return cmp.Or(cmp.Compare(given.SaveRules[b].Priority, given.SaveRules[a].Priority), cmp.Compare(b, a))
	})
	return r
}

// ResetClock returns the clock of regrowth and reset areas.
func (r *Rules) ResetClock() events.Clock_Value {
	return cmp.Or(r.Given.GetResetClock(), events.Clock_play_time)
}

// MaxInstances bounds a component (S6).
func (r *Rules) MaxInstances() int {
	return cmp.Or(int(r.Given.GetMaxInstances()), defaultMaxInstances)
}

// Source says where settings came from: the position of a save rule, or one of the constants.
type Source int

// The sources that aren't save rules.
const (
	WorldDefaults Source = -1
	ActorsOwn     Source = -2
)

// Describe names a source for a person.
func (r *Rules) Describe(source Source) string {
	switch source {
	case WorldDefaults:
		return "the world's defaults"
	case ActorsOwn:
		return "the actor's own settings"
	}
	rule := r.Given.SaveRules[source]
	if rule.Name == "" {
		return fmt.Sprintf("save_rules[%d] (priority %d)", source, rule.Priority)
	}
	return fmt.Sprintf("save rule %q (priority %d)", rule.Name, rule.Priority)
}

// Matching yields the save rules that take an actor, from the one that applies
// last. described is nil for an actor of which only the name is known.
func (r *Rules) Matching(name string, described *events.Actor) iter.Seq2[Source, *events.SaveRule] {
	return func(yield func(Source, *events.SaveRule) bool) {
		for _, i := range r.order {
			if rule := r.Given.SaveRules[i]; matches(rule.Match, name, described) && !yield(Source(i), rule) {
				return
			}
		}
	}
}

func matches(match *events.ActorMatch, name string, described *events.Actor) bool {
	return len(match.GetClasses())+len(match.GetTags())+len(match.GetNames()) == 0 ||
		slices.Contains(match.Names, name) ||
		hasClassOrTag(described, match.Classes, match.Tags)
}

// Instances returns an actor's instance settings: all of them from the last source that has any.
func (r *Rules) Instances(name string, described *events.Actor) Instances {
	if own := described.GetInstances(); own != nil {
		return Instances{own, ActorsOwn}
	}
	for source, rule := range r.Matching(name, described) {
		if rule.Instances != nil {
			return Instances{rule.Instances, source}
		}
	}
	return Instances{r.Given.GetInstances(), WorldDefaults}
}

// ClockOf returns the clock on which an area counts a level's absence (A7).
func (r *Rules) ClockOf(area *events.Area) events.Clock_Value {
	return cmp.Or(area.Clock, r.ResetClock())
}

// Restores reports whether the defaults or any save rule has a restore_after.
func (r *Rules) Restores() bool {
	restores := func(given *events.InstanceSettings) bool {
		return given.GetRestoreAfter() > 0 || len(given.GetRestoreAfterPerMesh()) > 0
	}
	byRule := func(rule *events.SaveRule) bool { return restores(rule.Instances) }
	return restores(r.Given.GetInstances()) || slices.ContainsFunc(r.Given.GetSaveRules(), byRule)
}

// AlwaysKeepsUnmatched reports whether neither the defaults nor any save rule turns keep_unmatched off.
func (r *Rules) AlwaysKeepsUnmatched() bool {
	drops := func(rule *events.SaveRule) bool { return !Instances{Given: rule.Instances}.KeepsUnmatched() }
	return Instances{Given: r.Given.GetInstances()}.KeepsUnmatched() && !slices.ContainsFunc(r.Given.GetSaveRules(), drops)
}
