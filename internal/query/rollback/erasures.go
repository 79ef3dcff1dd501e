package rollback

import (
	"slices"

	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
)

// identity names a thing that has no record: an added instance by its origin, and anything else by its site.
type identity struct {
	origin uint64
	site   undo.Site
}

func identityOf(last *undo.Holding) identity {
	if last.IsAdded() {
		return identity{origin: last.Record.Detail.Origin}
	}
	return identity{site: last.Site}
}

// jump is an event that replaced the state with that of an earlier seq or, if to is 0, with none.
type jump struct{ at, to uint64 }

// ledHere reports whether an event led to the present state, rather than lying in a stretch that a jump abandoned.
func (t *Trace) ledHere(seq uint64) bool {
	now := t.w.Seq
	for _, j := range slices.Backward(t.jumps) {
		if seq < j.at && j.at <= now {
			now = j.to
		}
	}
	return seq <= now
}

// lastErasure returns the step that left a thing without a record, or nil.
func (t *Trace) lastErasure(id identity) *step {
	for _, s := range slices.Backward(t.erased[id]) {
		switch {
		case !t.ledHere(s.seq):
		case s.departed:
			return nil
		default:
			return s
		}
	}
	return nil
}

// siteToday returns where a thing that a step erased would have its record under today's names and design.
func (p *planner) siteToday(erasure *step) (site undo.Site, err error) {
	t := p.trace
	site = erasure.before.Site
	site.Level, site.Table, err = records.NamesToday(t.w, erasure.updates, erasure.after.Level, site.Table)
	if err != nil {
		return site, err
	}
	if site.Kind == undo.Instance {
		site.Level = p.levelAfter(erasure.seq, site.Level, site.Table.Actor)
	}
	site, err = p.regridded(erasure, site)
	if err != nil || site.Kind != undo.Instance {
		return site, err
	}
	// A visitor may have come home by a reset, and left again.
	if there, visitor := t.w.Visitor(site.Level, site.Table.Actor); visitor != nil {
		site.Level = there
	}
	if site.IsAdded() {
		return site, nil
	}
	binding, err := t.w.Bind(site.Level, site.Table.Actor, site.Table.Component)
	if err != nil {
		return site, err
	}
	basis, err := binding.BasisOf(t.w.Level(site.Level).Tables.At(site.Table), t.source.Designs())
	if err != nil {
		return site, err
	}
	site.List = world.Unmatched
	if found, ok := basis.Find(site.Key.At, site.Key.Nth, nil, binding.Settings.Reach()); ok {
		site.List = world.Designed
		site.Key = world.KeyOf(found.At, found.Nth)
	}
	return site, nil
}
