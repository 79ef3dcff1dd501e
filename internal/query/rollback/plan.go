package rollback

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/projection"
)

// Conflict is a thing that someone else changed after a picked event.
type Conflict struct {
	undo.Change
	// The event that stands in the way.
	Seq          uint64
	Player, Type string
}

// Preview is a plan, with what it leaves alone.
type Preview struct {
	undo.Plan
	// Events counts those that were picked.
	Events    uint64
	Conflicts []Conflict
}

type planner struct {
	*Trace
	Preview
	force bool
}

// Plan says what undoing the picked events would do to the world as the trace
// has it now. With force, conflicts are still listed, but undone all the same.
func (t *Trace) Plan(force bool) (*Preview, error) {
	p := planner{Trace: t, force: force}
	p.Through, p.Epoch, p.Manifest, p.Events = t.w.Seq, t.w.Epoch, t.w.Manifest.Hash(), t.picked
	standing := map[uint64]bool{}
	for name, level := range t.w.Levels.All() {
		for actor, record := range level.Actors.All() {
			if last := t.written[record.Seq]; last != nil {
				p.consider(undo.Read(t.w, undo.ActorSite(string(name), string(actor))), last)
			}
		}
		for id, table := range level.Tables.All() {
			for _, list := range world.Lists {
				for key, record := range table.Records(list).All() {
					if last := t.written[record.Seq]; last != nil {
						standing[record.Details().Origin] = true
						p.consider(undo.Read(t.w, undo.Site{Level: string(name), Table: id, List: list, Key: key}), last)
					}
				}
			}
		}
	}
	for id := range t.erased {
		if last := t.lastErasure(id); last != nil && (id.origin == 0 || !standing[id.origin]) {
			if err := p.considerErased(last); err != nil {
				return nil, err
			}
		}
	}
	for site := range t.values {
		now := undo.Read(t.w, site)
		if last := t.lastValueStep(&now); last != nil {
			p.consider(now, last)
		}
	}
	slices.SortFunc(p.Changes, compareChanges)
	slices.SortFunc(p.Conflicts, func(a, b Conflict) int { return compareChanges(a.Change, b.Change) })
	return &p.Preview, nil
}

func compareChanges(a, b undo.Change) int {
	x, y := &a.Now, &b.Now
	return cmp.Or(cmp.Compare(x.Level, y.Level), x.Table.Compare(y.Table), cmp.Compare(x.List, y.List), x.Key.Compare(y.Key),
		x.Value.Compare(y.Value), cmp.Compare(a.Target.Seq(), b.Target.Seq()))
}

// considerErased finds where a thing without a record would have one today.
func (p *planner) considerErased(last *step) (err error) {
	site := last.before.Site
	if site.Level, site.Table, err = projection.NamesToday(p.w, last.updates, site.Level, site.Table); err != nil {
		return err
	}
	if !site.IsActor() && site.List != world.Added {
		binding, err := p.w.Bind(site.Level, site.Table.Actor, site.Table.Component)
		if err != nil {
			return err
		}
		basis, err := binding.BasisOf(p.w.Level(site.Level).Tables.At(site.Table), p.source.Designs())
		if err != nil {
			return err
		}
		site.List = world.Unmatched
		if found, ok := basis.Find(site.Key.At, site.Key.Nth, nil, binding.Settings.Tolerance()); ok {
			site.List, site.Key = world.Designed, world.KeyOf(found.At, found.Nth)
		}
	}
	if now := undo.Read(p.w, site); site.List == world.Added || now.Seq() == 0 {
		p.consider(undo.Holding{Site: site}, last)
	}
	return nil
}

// consider plans for a thing whose present holding the step last left.
func (p *planner) consider(now undo.Holding, last *step) {
	first, undone, obstacle := last, (*step)(nil), (*step)(nil)
	for s := last; s != nil; s = s.previous {
		switch first = s; {
		case s.picked && obstacle == nil:
			undone = s
		case s.picked:
		case undone == nil && s.previous.picked && now.Same(&s.before):
			obstacle = nil // Whatever came since has cancelled out, as an undone rollback does.
		case obstacle == nil:
			obstacle = s
		}
	}
	reached := &now
	if undone != nil {
		reached = &undone.before
	}
	if obstacle == nil {
		obstacle = p.othersContents(&now, reached)
		if obstacle != nil {
			undone, reached = nil, &now
		}
	}
	if obstacle != nil && !reached.Same(&first.before) {
		p.Conflicts = append(p.Conflicts, Conflict{undo.Change{Now: now, Target: first.before}, obstacle.seq, obstacle.player, obstacle.kind})
		if p.force {
			undone = first
		}
	}
	if undone != nil && !now.Same(&undone.before) {
		p.add(now, undone, last)
	}
}

// othersContents stands up for what others put into a spawned actor that would go.
func (p *planner) othersContents(now, target *undo.Holding) *step {
	if now.Actor == nil || !now.Actor.State.Spawned || target.Actor != nil {
		return nil
	}
	for _, held := range contentsOf(p.w, now.Site) {
		if s := p.written[held.Seq()]; s == nil {
			return &step{seq: held.Seq()}
		} else if !s.picked {
			return s
		}
	}
	return nil
}

// add plans a thing's return to what it was before a step, with all that went with it since.
func (p *planner) add(now undo.Holding, undone, last *step) {
	target := undone.before
	if target.List != world.Added {
		target.Site = now.Site
	} else { // Its component may have been renamed.
		target.Level, target.Table = now.Level, now.Table
	}
	if target.Actor != nil || now.IsActor() && now.Actor != nil && !now.Actor.State.Spawned {
		target.Tools = last.before.Tools
		for _, held := range last.contents {
			gone := undo.Holding{Site: held.Site}
			if s := p.written[held.Seq()]; s != nil && s.picked {
				for s.previous != nil && s.previous.picked {
					s = s.previous
				}
				held = s.before
			}
			if held.Seq() != 0 {
				p.Changes = append(p.Changes, undo.Change{Now: gone, Target: held})
			}
		}
	}
	p.Changes = append(p.Changes, undo.Change{Now: now, Target: target})
}

// Digest is equal for previews that would change the same things in the same way.
func (p *Preview) Digest() ([]byte, error) {
	hash := sha256.New()
	for _, change := range p.Changes {
		fmt.Fprintln(hash, change.Now.Site, change.Now.Seq(), change.Target.Seq())
		if content := change.Target.Content(); content != nil {
			data, err := codec.Canonical(content)
			if err != nil {
				return nil, err
			}
			hash.Write(data)
		}
	}
	return hash.Sum(nil)[:10], nil
}

// Entry describes a change for an answer. w is the world that it was planned on.
func Entry(w *world.World, change *undo.Change) (*events.RollbackEntry, error) {
	now, target := &change.Now, &change.Target
	entry := &events.RollbackEntry{Level: now.Level, Now: now.Standing(target), Becomes: target.Standing(now)}
	if now.IsValue() {
		if entry.Collection = now.Value.Collection; entry.Collection != "" {
			entry.Parameter = now.Value.Name
		} else {
			entry.GameRecord = now.Value.Name
		}
		return entry, nil
	}
	if !now.IsActor() {
		entry.Mesh, entry.At = now.Table.Mesh, now.Key.At.Slice()
		entry.Instance = &events.InstanceKey{Actor: now.Table.Actor, Component: now.Table.Component, At: entry.At, Nth: now.Key.Nth, Added: now.List == world.Added}
		return entry, nil
	}
	actor, err := w.FindActor(now.Level, now.Table.Actor)
	if entry.Actor, entry.At = actor.Name, actor.At(); len(entry.At) == 0 && target.Actor != nil {
		entry.At = target.Actor.State.At
	}
	return entry, err
}
