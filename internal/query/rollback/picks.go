package rollback

import (
	"fmt"
	"maps"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/query/things"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Some facts of a batch make one deed, and are undone together or not at all:
//
//   - an actor's destruction, with that of its children, areas and triggers (C1);
//   - an actor's move, with that of its descendants (M1);
//   - a component's removal, with that of its instances;
//   - a sum, with the opposite one of the same player, as when gold leaves a chest and reaches a purse (W3).

// picks says which facts of one batch are picked.
type picks struct {
	batch []logged
	// picked is what the filter says, and along holds why each other fact is picked.
	picked []bool
	along  map[int]string
	// endsWith holds, for each fact of a destruction, the actor whose destruction that is.
	endsWith map[int]things.ActorID
	// searched is how far the batch has been searched for deeds.
	searched int
}

func (t *Trace) pick(batch []logged) *picks {
	p := &picks{batch: batch, picked: make([]bool, len(batch))}
	isRepair := batch[0].record.Rollback
	for i, fact := range batch {
		// Support's facts have no player or, for a player's record, that one's name. They are no play.
		isSupports := isRepair || fact.GetPlayerChanged().GetMended() || fact.GetActorChanged().GetMended()
		if isSupports && t.picking.ByPlayer || fact.seq < t.picking.First || fact.seq > t.picking.Last {
			continue
		}
		if !t.picking.Matcher.Matches(fact.seq, fact.record, fact.Event) {
			continue
		}
		kind := kinds.Of(fact.Event)
		// What the compactor decided is no one's doing.
		p.picked[i] = isRepair || fact.record.Shard != "" && kind.Undoable
		if !p.picked[i] && changesRecords(fact.Event) {
			t.passed[kind.Name]++
		}
	}
	if !isRepair {
		t.unpaired += p.pairSums()
	}
	return p
}

// changesRecords reports whether support may hope to undo a fact.
func changesRecords(fact *events.Event) bool {
	kind := kinds.Of(fact)
	isDrop := fact.GetRecordsDropped() != nil && !fact.GetRecordsDropped().Moved
	return kind.Writes != traits.Writes_unspecified || kind.ReplacesState || kind == kinds.ToolsReset.Kind || isDrop
}

func (p *picks) isPicked(i int) (picked bool, why string) {
	if p.picked[i] {
		return true, ""
	}
	why, picked = p.along[i]
	return picked, why
}

// tie picks all of some facts if any is picked.
func (p *picks) tie(members []int, format string, args ...any) {
	if !slices.ContainsFunc(members, func(i int) bool { picked, _ := p.isPicked(i); return picked }) {
		return
	}
	if p.along == nil {
		p.along = map[int]string{}
	}
	why := fmt.Sprintf(format, args...)
	for _, i := range members {
		p.along[i] = why
	}
}

// pairSums ties each sum to the last opposite one before it that is still free.
// It returns how many on players' records are left alone beside a picked sum that has no other half.
func (p *picks) pairSums() (unpaired int) {
	if !slices.Contains(p.picked, true) || !slices.Contains(p.picked, false) {
		return 0
	}
	type half struct {
		player string
		amount float64
	}
	free := map[half][]int{}
	for i, fact := range p.batch {
		sums := sumsOf(fact.Event)
		for _, name := range slices.Sorted(maps.Keys(sums)) {
			own, opposite := half{fact.Player, sums[name]}, half{fact.Player, -sums[name]}
			others := free[opposite]
			if len(others) == 0 || fact.Player == "" {
				free[own] = append(free[own], i)
				continue
			}
			free[opposite] = others[:len(others)-1]
			p.tie([]int{others[len(others)-1], i}, "it is the other half of a trade")
		}
	}
	isOwed := map[string]bool{}
	left := map[string]int{}
	for h, indexes := range free {
		for _, i := range indexes {
			picked, _ := p.isPicked(i)
			isOwed[h.player] = isOwed[h.player] || picked
			if !picked && p.batch[i].GetPlayerChanged() != nil {
				left[h.player]++
			}
		}
	}
	for player, count := range left {
		if isOwed[player] {
			unpaired += count
		}
	}
	return unpaired
}

// findFamilies looks for the deeds that begin at a fact. The view is of the world before that.
func (p *picks) findFamilies(view *things.View, first int) {
	if first < p.searched || p.batch[first].record.Rollback {
		return
	}
	fact := p.batch[first]
	switch {
	case fact.GetActorMoved() != nil:
		p.tie(p.run(first, func(next logged) bool { return next.GetActorMoved().GetParent() != "" }),
			"it moved with %q", fact.GetActorMoved().Actor)
	case fact.GetInstanceRemoved().GetAdded():
		p.findComponent(first)
	case endedBy(view, fact).name != "":
		p.findDestructions(view, p.run(first, func(next logged) bool { return endedBy(view, next).name != "" }))
	}
}

// run returns a fact, and those right after it that are of the same level and player and pass a test.
func (p *picks) run(first int, goesOn func(logged) bool) []int {
	members := []int{first}
	lead := p.batch[first]
	for i, next := range p.batch[first+1:] {
		if next.Level != lead.Level || next.Player != lead.Player || !goesOn(next) {
			break
		}
		members = append(members, first+1+i)
	}
	p.searched = first + len(members)
	return members
}

func (p *picks) findComponent(first int) {
	lead := p.batch[first].GetInstanceRemoved()
	members := p.run(first, func(next logged) bool {
		e := next.GetInstanceRemoved()
		return e != nil && e.Actor == lead.Actor && e.Component == lead.Component
	})
	if p.searched == len(p.batch) {
		return
	}
	if e := p.batch[p.searched].GetComponentRemoved(); e != nil && e.Actor == lead.Actor && e.Component == lead.Component {
		p.tie(append(members, p.searched), "it went with the component %q", e.Component)
	}
}

// ending is a thing that a fact ends or detaches, and the actor that it was attached to.
type ending struct{ name, owner string }

// endedBy returns nothing for a fact that can't be part of a destruction.
func endedBy(view *things.View, fact logged) ending {
	w := view.World
	actor := fact.GetActorDestroyed().GetActor()
	if e := fact.GetActorChanged(); e != nil && e.Parent != nil && *e.Parent == "" {
		actor = e.Actor
	}
	// A design that can't be loaded fails the fold that follows.
	switch area, trigger := fact.GetAreaRemoved(), fact.GetTriggerRemoved(); {
	case actor != "":
		live, _ := w.FindActor(fact.Level, actor)
		return ending{actor, live.Parent()}
	case area != nil:
		live, _ := w.FindArea(fact.Level, area.Name)
		return ending{area.Name, live.Described.GetActor()}
	case trigger != nil:
		live, _ := w.FindTrigger(fact.Level, trigger.Trigger)
		return ending{trigger.Trigger, live.Given.GetActor()}
	default:
		return ending{}
	}
}

// findDestructions sorts a run of endings by the destruction that each leads up to.
func (p *picks) findDestructions(view *things.View, run []int) {
	heads := map[string]int{}
	families := map[int][]int{}
	for _, i := range slices.Backward(run) {
		ended := endedBy(view, p.batch[i])
		head, belongs := heads[ended.owner]
		if p.batch[i].GetActorDestroyed() != nil {
			if !belongs {
				head = i
				belongs = true
			}
			heads[ended.name] = head
		}
		if belongs {
			families[head] = append(families[head], i)
		}
	}
	p.endsWith = map[int]things.ActorID{}
	for head, members := range families {
		name := p.batch[head].GetActorDestroyed().Actor
		p.tie(members, "it was destroyed in one deed with %q", name)
		for _, i := range members {
			p.endsWith[i] = view.ActorAt(p.batch[head].Level, name)
		}
	}
}
