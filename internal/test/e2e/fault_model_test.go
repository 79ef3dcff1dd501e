package e2e

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// model is the plainest world that could be. It takes only the order of the batches,
// and the regrowths, from the log: what a batch does it knows from its shard.
type model struct {
	clock float64
	// felled holds when each tree that is down was felled.
	felled map[int]float64
	// planted counts each shard's batches.
	planted map[int]int
}

// audit returns what is wrong with a world, whose shards have stopped.
func (l *ledger) audit(t testing.TB, c *client.Client) error {
	servicetest.AwaitDecided(t, c, l.world)
	log := servicetest.Log(t, c, l.world, 0)
	wrongTimes := l.checkTimes(log)
	if err := checkUntrimmed(t, c, l.world); err != nil {
		return errors.Join(err, wrongTimes)
	}
	// The first two events are the design and the rules.
	return errors.Join(l.replay(t, c, log[2:]), wrongTimes)
}

// replay returns where a world's log or its state differs from the model.
func (l *ledger) replay(t testing.TB, c *client.Client, log []*events.Event) error {
	m, logged := model{felled: map[int]float64{}, planted: map[int]int{}}, map[string]bool{}
	var lastTick uint64
	felledAtSeq := map[int]uint64{}
	for len(log) > 0 {
		d, n := l.deeds[log[0].BatchId], 1
		var err error
		if d == nil {
			err = m.regrow(log[0])
		} else {
			for n < len(log) && log[n].BatchId == d.id {
				n++
			}
			err, logged[d.id] = m.apply(d, log[:n]), true
		}
		if err != nil {
			return fmt.Errorf("%s, at seq %d: %w", l.world, log[0].Seq, err)
		}
		for _, event := range log[:n] {
			if event.GetClockAdvanced() != nil {
				lastTick = event.Seq
			} else if removed := event.GetInstanceRemoved(); removed != nil {
				felledAtSeq[int(removed.At[0]/100)] = event.Seq
			}
		}
		log = log[n:]
	}
	for id, d := range l.deeds {
		if d.receipt != nil && !logged[id] {
			return fmt.Errorf("%s: batch %s had a receipt, and is lost", l.world, id)
		}
	}
	for tree, at := range m.felled {
		if at+regrowAfter <= m.clock && felledAtSeq[tree] < lastTick {
			return fmt.Errorf("%s: tree %d was felled at %g, and has not regrown at %g", l.world, tree, at, m.clock)
		}
	}
	state, err := c.State(t.Context(), l.world, &events.StateRequest{Level: servicetest.Level})
	if err != nil {
		return err
	}
	return errors.Join(append(l.faults, m.compare(state))...)
}

func (m *model) apply(d *deed, facts []*events.Event) error {
	if m.planted[d.shard] != d.number {
		return fmt.Errorf("shard %d's batch %d is doubled, or comes after a lost one: %d was due", d.shard, d.number, m.planted[d.shard])
	}
	m.planted[d.shard]++
	var refused []uint32
	for i, tree := range d.fells {
		if _, down := m.felled[tree]; down {
			refused = append(refused, uint32(i+1))
		} else {
			m.felled[tree] = m.clock
		}
	}
	m.clock = max(m.clock, d.clock)
	if want := len(d.batch().Events) - len(refused); len(facts) != want {
		return fmt.Errorf("batch %s is doubled or torn: it has %d events, and should have %d", d.id, len(facts), want)
	}
	var told []uint32
	for _, issue := range d.receipt.GetIssues() {
		if !issue.GetApplied() { // A reading that waited through an outage is stored with a warning.
			told = append(told, issue.Indexes...)
		}
	}
	if d.receipt != nil && (d.receipt.Seq != facts[len(facts)-1].Seq || !slices.Equal(told, refused)) {
		return fmt.Errorf("batch %s got the receipt %v, but ends at seq %d with %v refused", d.id, d.receipt, facts[len(facts)-1].Seq, refused)
	}
	return nil
}

func (m *model) regrow(event *events.Event) error {
	if event.GetInstancesRegrown() == nil {
		return fmt.Errorf("nobody sent %v", event)
	}
	for _, instance := range event.GetInstancesRegrown().Instances {
		tree := int(instance.At[0] / 100)
		if at, down := m.felled[tree]; !down || at+regrowAfter > m.clock {
			return fmt.Errorf("tree %d regrows twice, or early", tree)
		}
		delete(m.felled, tree)
	}
	return nil
}

func (m *model) compare(state *events.State) error {
	felled, planted := map[int]float64{}, map[int]int{}
	for _, component := range state.Levels[0].Components {
		for _, tree := range component.Removed {
			felled[int(tree.At[0]/100)] = tree.GetRemovedAt()
		}
		for _, crop := range component.Added {
			planted[int(crop.At[0])]++
		}
	}
	if !maps.Equal(felled, m.felled) || !maps.Equal(planted, m.planted) {
		return fmt.Errorf("the state has %v felled and %v planted, and the model %v and %v", felled, planted, m.felled, m.planted)
	}
	return nil
}
