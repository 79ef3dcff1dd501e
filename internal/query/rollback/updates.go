package rollback

import (
	"cmp"
	"maps"
	"slices"

	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
)

// A record that stands follows every update, and its chain goes with it, since that is found by the record's seq.
// A record that is gone can't. So the trace does to its steps what the update would have done to their records: it gives
// them the new names, levels and keys, and a number where two spawned actors would meet (U9, U13).

// update is the following of one design_set.
type update struct {
	*records.Relocation
	trace *Trace
	// erased holds the new site of each spawned actor that is gone, by its old one, and taken holds the new ones.
	erased map[undo.Site]undo.Site
	taken  map[undo.Site]bool
}

// followUpdate comes after the fold of a design_set, and takes the world before it.
func (t *Trace) followUpdate(before *world.World) error {
	relocation, err := records.NewRelocation(before, t.w)
	if err != nil {
		return err
	}
	u := update{Relocation: relocation, trace: t, erased: map[undo.Site]undo.Site{}, taken: map[undo.Site]bool{}}
	ids := slices.SortedFunc(maps.Keys(t.erased), identity.compare)
	refiled := map[identity][]*step{}
	for _, id := range ids {
		steps := t.erased[id]
		// Its chain has gone on in the record that stands there, and must not be found a second time elsewhere.
		if id.origin == 0 && t.lastErasure(id) != nil && isHeld(before, id.site) {
			steps = append(steps, &step{seq: t.w.Seq, departed: true})
		}
		id.site, err = u.erasures(id, steps)
		if err != nil {
			return err
		}
		refiled[id] = append(refiled[id], steps...)
		slices.SortStableFunc(refiled[id], func(a, b *step) int { return cmp.Compare(a.seq, b.seq) })
	}
	for _, s := range t.actorSteps {
		u.earlierRecord(s)
	}
	t.erased = refiled
	return nil
}

func isHeld(w *world.World, site undo.Site) bool {
	held := records.HoldingAt(w, site)
	return held.Seq() != 0
}

// erasures gives the steps that erased one thing their new site. It returns the site to file them under.
func (u update) erasures(id identity, steps []*step) (site undo.Site, err error) {
	site = id.site
	for _, s := range steps {
		switch {
		case s.departed:
			continue
		case s.after.Kind == undo.Actor && s.before.IsSpawned() && u.trace.lastErasure(id) != s:
			s.after.Level = u.Brought(s.after.Level, s.before.Actor.State.At)
		case s.after.Kind == undo.Actor && s.before.IsSpawned():
			s.after = u.actor(s.after)
		case s.after.Kind == undo.Actor:
			s.after = u.Placed(s.after)
		default:
			s.after, err = u.instance(s.after, s.before.InPlay != nil)
		}
		if err != nil {
			return site, err
		}
		if id.origin == 0 {
			site = s.after
		}
	}
	return site, nil
}

// actor returns the new site of the actor that was at a site: one that stands, is gone, or is of the design.
func (u update) actor(site undo.Site) undo.Site {
	if moved, stands := u.Standing(site); stands {
		return moved
	}
	if moved, known := u.erased[site]; known {
		return moved
	}
	erasure := u.trace.lastErasure(identity{site: site})
	if erasure == nil || !erasure.before.IsSpawned() {
		return u.Placed(site)
	}
	moved := undo.ActorSite(u.Brought(site.Level, erasure.before.Actor.State.At), site.Table.Actor)
	u.erased[site] = moved // This ends a loop of parents.
	if erasure.parent.Table.Actor != "" && erasure.parent.Level == site.Level {
		moved.Level = u.actor(erasure.parent).Level
	}
	for number := 2; u.taken[moved] || isHeld(u.trace.w, moved); number++ {
		moved.Table.Actor = records.Numbered(site.Table.Actor, number)
	}
	u.erased[site] = moved
	u.taken[moved] = true
	return moved
}

func (u update) instance(site undo.Site, inPlay bool) (undo.Site, error) {
	owner := undo.ActorSite(site.Level, site.Table.Actor)
	site, err := u.Table(site, inPlay)
	if err != nil {
		return site, err
	}
	_, stands := u.Standing(owner)
	erasure := u.trace.lastErasure(identity{site: owner})
	if stands || erasure != nil && erasure.before.IsSpawned() {
		owner = u.actor(owner)
		site.Level = owner.Level
		site.Table.Actor = owner.Table.Actor
	}
	return records.Matched(u.trace.w, u.trace.source.Designs(), site)
}

// earlierRecord has what a step replaced follow the update: its classes, its parent and the level that it was in.
func (u update) earlierRecord(s *step) {
	s.before.Actor = u.Classes(s.level, s.before.Actor)
	if s.parent.Table.Actor != "" {
		s.parent = u.actor(s.parent)
	}
	s.level = u.Brought(s.level, s.before.Actor.State.At)
}
