package planner

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/query/things"
	"github.com/coppice/coppice/internal/wire/codec"
)

// Preview is a plan, with what it leaves alone.
type Preview struct {
	undo.Plan
	// Events counts those that were picked.
	Events    uint64
	Conflicts []Conflict
	// Warnings say what the repair passes over.
	Warnings []*events.Issue
	// Designs are new ones that the plan names. They must be stored before it is applied.
	Designs []*events.Design

	view *things.View
	// changed has an entry for each of the plan's changes.
	changed []changed
}

type changed struct {
	now, target things.Thing
	why         string
}

// Conflict is a thing, or some parts of one, that a repair would change if nothing were in its way.
type Conflict struct {
	Now, Target things.Thing
	// Parts, if there are any, are all that is in conflict.
	Parts []things.Part
	Why   string
	Cause Cause
	// Stays is set if force doesn't override it. Without force, only [WithOutlook] knows that.
	Stays bool
}

// PassOver adds a warning about so many things or events.
func (p *Preview) PassOver(count int, format string, args ...any) {
	if count > 0 {
		issue := &events.Issue{Code: events.PassedOver, Count: uint64(count), Message: fmt.Sprintf(format, args...)}
		p.Warnings = append(p.Warnings, issue)
	}
}

// Digest is equal for previews that would change the same things in the same way.
func (p *Preview) Digest() ([]byte, error) {
	const digestBytes = 10
	hash := sha256.New()
	for i := range p.Changes {
		change := &p.Changes[i]
		fmt.Fprintln(hash, change.Now.Site, change.Target.Site, change.Now.Seq())
		if content := records.Content(&change.Target); content != nil {
			data, err := codec.Canonical(content)
			if err != nil {
				return nil, err
			}
			hash.Write(data)
		}
	}
	return hash.Sum(nil)[:digestBytes], nil
}

// Entries lists the changes and the conflicts as an answer has them. Each list stops once it has so many bytes.
func (p *Preview) Entries(bytes int) (changes, conflicts []*events.RollbackEntry, err error) {
	for i, size := 0, 0; i < len(p.changed) && size < bytes; i++ {
		c := &p.changed[i]
		entry := p.describe(&c.now, &c.target, nil)
		entry.Why = c.why
		changes = append(changes, entry)
		size += entry.SizeVT()
	}
	for i, size := 0, 0; i < len(p.Conflicts) && size < bytes; i++ {
		c := &p.Conflicts[i]
		entry := p.describe(&c.Now, &c.Target, c.Parts)
		entry.Why = c.Why
		entry.Stays = c.Stays
		entry.Seq = c.Cause.Seq
		entry.Player = c.Cause.Player
		entry.Shard = c.Cause.Shard
		entry.Type = c.Cause.Type
		conflicts = append(conflicts, entry)
		size += entry.SizeVT()
	}
	if p.view == nil {
		return nil, nil, nil
	}
	return changes, conflicts, p.view.Err()
}

// mostValues keeps one entry well within an answer.
const mostValues = 32

// describe takes the parts to show, or nil for all that differ.
func (p *Preview) describe(now, target *things.Thing, parts []things.Part) *events.RollbackEntry {
	entry := &events.RollbackEntry{
		Level:   now.Level,
		Now:     records.Standing(&now.Holding, &target.Holding),
		Becomes: records.Standing(&target.Holding, &now.Holding),
	}
	p.name(entry, now, target)
	shown := now
	if !now.HasRecord() && target.HasRecord() {
		shown = target
	}
	if places := p.view.Places(shown); len(places) > 0 && entry.At == nil {
		entry.At = places[0].Slice()
	}
	isStanding := func(t *things.Thing, standing events.Standing_Value) bool {
		return t.IsThere() && (standing != events.Standing_gone || t.Kind == undo.Player)
	}
	if isStanding(now, entry.Now) && isStanding(target, entry.Becomes) || now.Record.Removed && target.Record.Removed {
		pair := things.Compare(now, target)
		if parts == nil {
			parts = pair.Differing()
		}
		entry.Values = p.view.Changes(pair, parts[:min(len(parts), mostValues)])
	}
	return entry
}

// name says in an entry which thing it is about.
func (p *Preview) name(entry *events.RollbackEntry, now, target *things.Thing) {
	switch now.Kind {
	case undo.Actor:
		entry.Actor = now.Table.Actor
		if target.Level != now.Level && (target.HasRecord() || !target.IsMade()) {
			entry.ToLevel = target.Level
		}
	case undo.Instance:
		entry.Mesh = now.Table.Mesh
		entry.At = now.Key.At.Slice()
		entry.Instance = &events.InstanceKey{
			Actor: now.Table.Actor, Component: now.Table.Component, At: entry.At, Nth: now.Key.Nth, Added: now.IsAdded(),
			Uid: cmp.Or(now.Record.Details().UID, target.Record.Details().UID),
		}
		if target.Level != now.Level && (things.Pair{A: now, B: target}).ChangesHands() {
			entry.ToLevel = target.Level
		}
	case undo.Component:
		entry.Actor = now.Table.Actor
		entry.Component = now.Table.Component
		entry.Mesh = now.Table.Mesh
	case undo.Area:
		entry.Area = now.Value.Name
	case undo.Trigger:
		entry.Trigger = now.Value.Name
	case undo.Parameter:
		entry.Collection = now.Value.Collection
		entry.Parameter = now.Value.Name
	case undo.GameRecord:
		entry.GameRecord = now.Value.Name
	case undo.Player:
		entry.OfPlayer = now.Value.Name
	}
}
