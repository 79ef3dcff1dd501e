package rollback

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// redesign is an update or a load that carried playheads over to another design (E14).
// An earlier record that a plan brings back has missed that, and has to catch up.
type redesign struct{ from, to *world.World }

// redesignedBy returns the state whose playheads a fact is about to carry over, or nil.
func (t *Trace) redesignedBy(fact *events.Event) (*world.World, error) {
	switch {
	case fact.PlayheadsAt == nil:
		return nil, nil
	case fact.GetDesignSet() != nil:
		return t.w.Freeze(), nil
	case kinds.EarlierSeq(fact) != 0:
		return t.source.StateAt(kinds.EarlierSeq(fact))
	default:
		return nil, nil
	}
}

// noteRedesign follows the fold of the fact for which redesignedBy returned from.
func (t *Trace) noteRedesign(from *world.World) {
	if from != nil && (from.Manifest.Hash() != t.w.Manifest.Hash() || len(from.Updates) != len(t.w.Updates)) {
		t.redesigns = append(t.redesigns, redesign{from, t.w.Freeze()})
	}
}

// carryPlayheads takes the records that the plan brings back through the redesigns since they were replaced.
func (p *planner) carryPlayheads() error {
	for index := range p.preview.Changes {
		undone := p.undone[p.preview.Changes[index].Now.Site]
		if undone == nil {
			continue
		}
		held := undone.before
		if held.Actor == nil || !handlers.HasPlayheads(held.Actor.State.Engine) {
			continue
		}
		for _, r := range p.trace.redesigns {
			if r.to.Seq < undone.seq || !p.trace.ledHere(r.to.Seq) {
				continue
			}
			if err := records.CarryPlayheads(r.from, r.to, undone.updates, &held); err != nil {
				return err
			}
		}
		p.preview.Changes[index].Target.Actor = held.Actor
	}
	return nil
}
