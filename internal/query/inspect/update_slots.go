package inspect

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection"
)

// SlotLoss is what a slot would lack when it is loaded after an update, and has when it is loaded today.
type SlotLoss struct {
	Slot   string `json:"slot"`
	Memory bool   `json:"memory,omitempty"`
	// Records counts all of the slot's, and Lost those that would apply to nothing or be stranded.
	Records int `json:"records"`
	Lost    int `json:"lost"`

	listed *events.Slot
}

// slotLosses looks at the newest slots, and also returns how many it has left out.
func (p *preview) slotLosses(after *world.World, lacks map[string]bool) (losses []SlotLoss, unchecked int, err error) {
	var slots []SlotLoss
	for _, memory := range []bool{false, true} {
		for name, slot := range p.before.SlotsOf(memory).All() {
			slots = append(slots, SlotLoss{Slot: string(name), Memory: memory, listed: slot})
		}
	}
	slices.SortStableFunc(slots, func(a, b SlotLoss) int { return cmp.Compare(b.listed.Seq, a.listed.Seq) })
	checked := slots[:min(len(slots), p.Slots)]
	losses = []SlotLoss{}
	for _, slot := range checked {
		if err := p.trySlot(&slot, after, lacks); err != nil {
			return nil, 0, err
		}
		if slot.Lost > 0 {
			losses = append(losses, slot)
		}
	}
	return losses, len(slots) - len(checked), nil
}

// savedAt is a source that has one past state.
type savedAt struct {
	projection.Source
	saved *world.World
}

func (s savedAt) StateAt(uint64) (*world.World, error) { return s.saved, nil }

func (p *preview) trySlot(slot *SlotLoss, after *world.World, lacks map[string]bool) error {
	saved, err := p.Past(slot.listed.Seq)
	if err != nil {
		return err
	}
	source := savedAt{p.source, saved.Freeze()}
	today, errToday := projection.SlotUnderToday(p.before, source, slot.listed)
	later, err := projection.SlotUnderToday(after, source, slot.listed)
	if err = cmp.Or(errToday, err); err != nil {
		return err
	}
	already, errToday := countAstray(today)
	astray, errLater := countAstray(later)
	left, err := strandedIn(later, lacks)
	slot.Records = countRecords(today)
	slot.Lost = max(astray-already, 0) + left.count()
	return cmp.Or(errToday, errLater, err)
}

// countAstray counts the records of instances, and of designed things, that apply to nothing.
func countAstray(w *world.World) (int, error) {
	tools, err := toolsWithoutDesign(w)
	if err != nil {
		return 0, err
	}
	n := len(tools)
	for thing := range thingsOf(w) {
		if thing.Kind != "actor" {
			continue
		}
		actor, err := w.FindActor(thing.Level, thing.Name)
		if err != nil {
			return 0, err
		}
		if actor.Design == nil {
			n++
		}
	}
	err = eachRecord(w, func(_ uint64, at sighting) {
		if !at.applies() && at.table.status != world.Dormant {
			n++
		}
	})
	return n, err
}

func countRecords(w *world.World) int {
	n := w.Counts.Removed + w.Counts.Changed + w.Counts.Added + w.Counts.Unmatched
	for range thingsOf(w) {
		n++
	}
	return n
}
