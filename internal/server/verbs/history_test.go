package verbs_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

const trees = 24

// naive is a forest's state as text for each thing. Tree n stands near x = 100 n, so it
// needs no matching; crops go by their place and nth.
type naive map[string]string

func treeName(at []float64) string { return fmt.Sprint("tree ", math.Round(at[0]/100)) }

func name(at []float64, nth uint32, added bool) string {
	if added {
		return fmt.Sprint("crop ", at[0], " ", nth)
	}
	return treeName(at)
}

// fold is the plainest reading of each fact. past holds the state at every seq so far.
func (n naive) fold(fact *events.Event, past []naive) naive {
	n = maps.Clone(n)
	switch body := fact.Body.(type) {
	case *events.Event_InstanceRemoved:
		e := body.InstanceRemoved
		if delete(n, name(e.At, e.Nth, e.Added)); !e.Added {
			n[treeName(e.At)] = fmt.Sprint("removed at ", e.GetRemovedAt())
		}
	case *events.Event_InstanceAdded:
		n[name(body.InstanceAdded.At, body.InstanceAdded.Nth, true)] = fmt.Sprint(body.InstanceAdded.Custom)
	case *events.Event_InstanceChanged:
		e := body.InstanceChanged
		delete(n, name(e.At, e.Nth, e.Added))
		if len(e.To) > 0 {
			n[name(e.To, e.ToNth, true)] = fmt.Sprint(e.Custom)
		} else if len(e.AsDesigned) == 0 {
			n[name(e.At, e.Nth, e.Added)] = fmt.Sprint(e.Custom)
		}
	case *events.Event_SlotLoaded:
		return past[body.SlotLoaded.SavedSeq]
	case *events.Event_WorldRewound:
		return past[body.WorldRewound.ToSeq]
	}
	for _, u := range slices.Concat(fact.GetInstancesRegrown().GetInstances(), fact.GetInstancesReset().GetInstances()) {
		delete(n, name(u.At, u.Nth, u.Added))
	}
	return n
}

type play struct {
	*testing.T
	*servicetest.Service
	*rand.Rand
	clock float64
}

func (p *play) shown(world string, seq *uint64) naive {
	state, err := p.Client.State(p.Context(), world, &events.StateRequest{Level: "Forest", AtSeq: seq})
	if err != nil {
		p.Fatal(err)
	}
	n := naive{}
	for _, component := range state.Levels[0].Components {
		for _, i := range component.Removed {
			n[treeName(i.At)] = fmt.Sprint("removed at ", i.GetRemovedAt())
		}
		for _, i := range component.Changed {
			n[treeName(i.At)] = fmt.Sprint(i.Custom)
		}
		for _, i := range component.Added {
			n[name(i.At, i.Nth, true)] = fmt.Sprint(i.Custom)
		}
		if len(component.Unmatched) > 0 {
			p.Fatalf("unmatched: %v", component.Unmatched)
		}
	}
	return n
}

func (p *play) send(format string, args ...any) *events.Receipt {
	p.Helper()
	// Each batch names no epoch and has a shard of its own, so that none is fenced.
	receipt, err := p.Client.Write(p.Context(), "w", &events.Batch{Shard: client.NewID(), Events: []*events.Event{servicetest.Event(p.T, format, args...)}})
	if err != nil {
		p.Fatal(err)
	}
	servicetest.AwaitDecided(p.T, p.Client, "w")
	return receipt
}

// endOfRepair moves a seq that is within a repair to its end, since nothing goes back to half of one.
func (p *play) endOfRepair(seq uint64) uint64 {
	var repair string
	for _, fact := range servicetest.Log(p.T, p.Client, "w", 0) {
		if fact.GetRolledBack() != nil && fact.Seq <= seq {
			repair = fact.BatchId
		}
		if repair != "" && fact.BatchId == repair {
			seq = max(seq, fact.Seq)
		}
	}
	return seq
}

func (p *play) update() {
	pines := &events.Component{Name: "Pines", Mesh: "SM_Pine"}
	for _, tree := range p.Perm(trees) {
		pines.Instances = append(pines.Instances, &events.Instance{At: []float64{float64(100*tree) + p.Float64()/2, 0, 0}})
	}
	servicetest.Push(p.T, p.Client, "w", &events.Design{Actors: []*events.Actor{{Name: "Foliage", Components: []*events.Component{pines}}}})
}

// rollBack reports whether there was anything to do.
func (p *play) rollBack(request *events.RollbackRequest) bool {
	var preview, applied events.Rollback
	if err := p.Client.Call(p.Context(), "w", "rollback", request, &preview); err != nil {
		p.Fatal(err)
	}
	if preview.ChangeCount == 0 {
		return false
	}
	before := p.shown("w", nil)
	request.Plan, request.Id, request.Operator, request.Reason = preview.Plan, client.NewID(), "desk", "test"
	if err := p.Client.Call(p.Context(), "w", "rollback", request, &applied); err != nil || len(applied.Receipt.Issues) > 0 {
		p.Fatal(err, applied.Receipt)
	}
	previewed, after := map[string]bool{}, p.shown("w", nil)
	for _, change := range preview.Changes {
		previewed[name(change.Instance.At, change.Instance.Nth, change.Instance.Added)] = true
	}
	for tree := range trees {
		if thing := fmt.Sprint("tree ", tree); previewed[thing] != (before[thing] != after[thing]) {
			p.Fatalf("%s: previewed %t, but it went from %q to %q", thing, previewed[thing], before[thing], after[thing])
		}
	}
	return true
}

func (p *play) step() (rolledBack bool) {
	const event = `{"level": "Forest", "player": "p%d", "%s": {"actor": "Foliage", "component": "Pines", %s}}`
	player, tree, crop := p.IntN(3), fmt.Sprintf(`"at": [%d, 0, 0]`, 100*p.IntN(trees)), fmt.Sprintf(`"at": [%d, 0, 0]`, p.IntN(4))
	custom := fmt.Sprintf(`, "custom": [%d]`, p.IntN(3))
	switch roll := p.IntN(40); {
	case roll < 9:
		p.send(event, player, "instance_removed", tree)
	case roll < 17:
		p.send(event, player, "instance_changed", tree+custom)
	case roll < 22:
		p.send(event, player, "instance_added", crop+custom)
	case roll < 25:
		p.send(event, player, "instance_changed", fmt.Sprintf(`%s%s, "added": true, "to": [%d, 0, 0]`, crop, custom, p.IntN(4)))
	case roll < 29:
		p.send(event, player, "instance_removed", crop+`, "added": true`)
	case roll < 32:
		p.clock += 20
		p.send(`{"clock_advanced": {"play_time": %g}}`, p.clock)
	case roll < 34:
		p.send(`{"slot_saved": {"slot": "%d"}}`, p.IntN(2))
	case roll < 35:
		p.send(`{"slot_loaded": {"slot": "%d"}}`, p.IntN(2))
	case roll < 36:
		p.send(`{"world_rewound": {"to_seq": %d, "reason": "test"}}`, p.endOfRepair(2+p.Uint64N(p.send(`{"regrowth_checked": {}}`).Seq-1)))
	case roll < 37:
		p.update()
	default:
		before := p.shown("w", nil)
		filter := &events.Filter{Only: &events.Selection{Players: []string{fmt.Sprint("p", player)}}}
		if rolledBack = p.rollBack(&events.RollbackRequest{Filter: filter, Force: p.IntN(3) == 0}); rolledBack && p.IntN(2) == 0 {
			p.rollBack(&events.RollbackRequest{Undo: "last"})
			if diff := cmp.Diff(before, p.shown("w", nil)); diff != "" {
				p.Fatalf("an undo left another state than there was before the rollback:\n%s", diff)
			}
		}
	}
	return rolledBack
}

// The state at any seq equals a naive fold from the start, across loads,
// updates, rewinds and rollbacks; and so does a fork from there.
func TestEveryMomentEqualsANaiveFold(t *testing.T) {
	long.Test(t)
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			tuning := sequencer.Tuning{MinTail: 1 + int(seed)*15, TailFactor: 1e-9}
			p := &play{T: t, Service: servicetest.Start(t, ingest.Options{Tuning: tuning}), Rand: rand.New(rand.NewPCG(seed, 6))}
			p.update()
			p.send(`{"rules_set": {"instances": {"regrow_after": 100}}}`)
			rollbacks := 0
			for range 200 {
				if p.step() {
					rollbacks++
				}
			}
			if rollbacks == 0 {
				t.Fatal("nothing was rolled back")
			}
			past := []naive{{}}
			for _, fact := range servicetest.Log(t, p.Client, "w", 0) {
				past = append(past, past[fact.Seq-1].fold(fact, past))
				if diff := cmp.Diff(past[fact.Seq], p.shown("w", &fact.Seq)); diff != "" {
					t.Fatalf("at seq %d, %v:\n%s", fact.Seq, fact, diff)
				}
			}
			// In any other order, some moments go on from a snapshot, and some from a state that others go on from too.
			p.Stop()
			p.Resume()
			for _, seq := range p.Perm(len(past) - 1) {
				if diff := cmp.Diff(past[seq+1], p.shown("w", new(uint64(seq+1)))); diff != "" {
					t.Fatalf("out of order, at seq %d:\n%s", seq+1, diff)
				}
			}
			at := p.endOfRepair(uint64(len(past) * 2 / 3))
			p.Write("fork", servicetest.Event(t, `{"world_forked": {"world": "w", "at_seq": %d}}`, at))
			p.Stop()
			p.Resume()
			if diff := cmp.Diff(past[at], p.shown("fork", new(uint64(1)))); diff != "" {
				t.Fatalf("a fork at seq %d:\n%s", at, diff)
			}
			p.Write("fork", servicetest.Event(t, `{"clock_advanced": {"play_time": 1e6}}`))
			for thing, state := range p.shown("fork", nil) {
				if state[0] == 'r' {
					t.Errorf("in the fork, %s is still %s", thing, state)
				}
			}
		})
	}
}
