package rollback

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
)

// identity names a thing that has no record: an added instance by its origin, and anything else by its site.
type identity struct {
	origin uint64
	site   undo.Site
}

func (id identity) compare(o identity) int {
	return cmp.Or(cmp.Compare(id.origin, o.origin), id.site.Compare(o.site))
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

// siteToday returns where a thing that a step erased would have its record now.
func (p *planner) siteToday(erasure *step) (undo.Site, error) {
	site := erasure.after
	if site.Kind != undo.Instance {
		return site, nil
	}
	site.Level = p.levelAfter(erasure.seq, site.Level, site.Table.Actor)
	// A visitor may have come home by a reset, and left again.
	if there, visitor := p.w.Visitor(site.Level, site.Table.Actor); visitor != nil {
		site.Level = there
	}
	return records.Matched(p.w, p.trace.source.Designs(), site)
}
