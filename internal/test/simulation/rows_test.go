package simulation

import (
	"cmp"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/rows"
)

// checkStateRows holds that pages of any size give the same rows, and that those agree with what a shard would load.
func (r *run) checkStateRows(t *rapid.T, seq uint64) {
	w := r.plain.states[seq]
	var served events.StateRowPage
	must(t, r.client.Call(r.ctx, r.world, "state_rows", &events.StateRowsRequest{AtSeq: &seq}, &served))

	state := rows.State{Name: r.world, World: w, Designs: r.plain.designs, Levels: slices.Clone(w.Manifest.Levels())}
	for name := range w.Levels.All() {
		state.Levels = append(state.Levels, string(name))
	}
	slices.Sort(state.Levels)
	state.Levels = slices.Compact(state.Levels)
	budget := 1 + int(seq*61%400)
	var paged []*events.StateRow
	for next := new(rows.Place); next != nil; {
		page, after, err := state.Page(*next, budget)
		must(t, err)
		paged = append(paged, page...)
		next = after
	}
	if !slices.EqualFunc(served.Rows, paged, func(a, b *events.StateRow) bool { return proto.Equal(a, b) }) {
		t.Fatalf("at seq %d the service has the rows\n%v\nand the plain fold, in small pages,\n%v", seq, served.Rows, paged)
	}
	if got, want := standingRows(paged), standingAsLoaded(t, r.plain, w, state.Levels); !maps.Equal(got, want) {
		t.Fatalf("at seq %d these rows stand:\n%v\nbut a load gives\n%v", seq, got, want)
	}
}

// standingRows counts the rows that aren't removed, by level, actor and component.
func standingRows(list []*events.StateRow) map[[3]string]int {
	counts := map[[3]string]int{}
	for _, row := range list {
		if row.Status != "removed" {
			counts[[3]string{row.Level, row.Actor, row.Component}]++
		}
	}
	return counts
}

// standingAsLoaded counts the same as a shard would: it builds the design, and applies the state to that.
func standingAsLoaded(t *rapid.T, source *plain, w *world.World, levels []string) map[[3]string]int {
	counts := map[[3]string]int{}
	build := func(level, name string, actor *design.Actor) {
		maps.DeleteFunc(counts, func(key [3]string, _ int) bool { return key[0] == level && key[1] == name })
		if actor == nil {
			return
		}
		counts[[3]string{level, name}] = 1
		for _, component := range actor.Components {
			counts[[3]string{level, name, component.Name}] = component.Len()
		}
	}
	for _, level := range levels {
		designed, err := w.Manifest.Level(level)
		must(t, err)
		for _, actor := range cmp.Or(designed, new(design.Level)).Actors {
			build(level, actor.Described.Name, actor)
		}
	}
	for _, level := range shown(t, source, w).Levels {
		for _, actor := range level.Actors {
			brought, err := w.ActorOf(level.Level, actor.Actor)
			must(t, err)
			if actor.Destroyed {
				build(level.Level, actor.Actor, nil)
			} else if actor.Spawned {
				build(level.Level, actor.Actor, brought)
			}
		}
		for _, c := range level.Components {
			key := [3]string{level.Level, c.Actor, c.Component}
			switch {
			case counts[[3]string{level.Level, c.Actor}] == 0:
			case c.WholeList:
				counts[key] = len(c.Instances)
			default:
				counts[key] += len(c.Added) - len(c.Removed)
			}
		}
	}
	maps.DeleteFunc(counts, func(_ [3]string, n int) bool { return n == 0 })
	return counts
}

// checkAudit holds that the audit list has each of the world's control and support batches, whatever has been trimmed.
func (r *run) checkAudit(t *rapid.T) {
	listed := map[string]bool{}
	for request := (&events.AuditRequest{Limit: 5}); ; {
		var page events.ActionList
		must(t, r.client.Call(r.ctx, r.world, "audit", request, &page))
		for _, action := range page.Actions {
			listed[action.BatchId] = true
		}
		if request.Page = page.Next; request.Page == "" {
			break
		}
	}
	for _, id := range r.actions[r.world] {
		if !listed[id] {
			t.Fatalf("the audit list lacks the batch %s", id)
		}
	}
}
