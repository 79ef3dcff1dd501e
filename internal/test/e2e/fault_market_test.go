package e2e

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Each of the market's cells has a chest, a placed cart and a spawned one. There is little gold, so that trades conflict.
const (
	marketCells = 3
	traders     = 2
	chestGold   = 20
)

func cell(n int) string { return fmt.Sprint("Cell", n) }

// market is a world in which shards trade gold among chests and purses, and drive carts across cells.
type market struct {
	world string
	stop  func()
	// trades and drives count those that were stored, and conflicts those that were refused.
	trades, drives, conflicts atomic.Int64

	mu sync.Mutex
	// gold is what each chest and purse has by the receipts.
	gold   map[string]float64
	faults []error
}

func openMarket(t testing.TB, c *client.Client, world string, seed uint64) *market {
	m := &market{world: world, gold: map[string]float64{}}
	for n := range marketCells {
		chest := &events.Actor{Name: "Chest", At: []float64{0, 0, 0}}
		cart := &events.Actor{Name: fmt.Sprint("Cart", n), At: []float64{0, 0, 0}}
		design := kinds.DesignSet.New(&events.DesignSet{Design: &events.Design{Map: "Isle", Actors: []*events.Actor{chest, cart}}})
		design.Level = cell(n)
		_, err := c.Write(t.Context(), world, &events.Batch{Shard: "designer", Events: []*events.Event{design}})
		must(t, err)
		stock := []*events.Event{
			pay(cell(n), chestGold),
			servicetest.Event(t, `{"level": %q, "actor_spawned": {"actor": "Barrow%d", "class": "Barrow", "at": [0, 0, 0]}}`, cell(n), n),
			servicetest.Event(t, `{"level": %q, "actor_changed": {"actor": "Cart%d", "values": {"oiled": true}}}`, cell(n), n),
		}
		_, err = c.Write(t.Context(), world, &events.Batch{Shard: "stocker", Events: stock})
		must(t, err)
		m.gold[cell(n)] = chestGold
	}

	var stopping atomic.Bool
	var trading sync.WaitGroup
	m.stop = func() {
		stopping.Store(true)
		trading.Wait()
	}
	t.Cleanup(m.stop)
	for trader := range traders {
		random := rand.New(rand.NewPCG(seed, uint64(trader)))
		trading.Go(func() {
			for !stopping.Load() && t.Context().Err() == nil {
				m.trade(t.Context(), c, fmt.Sprint("trader-", trader), random)
				m.drive(t.Context(), c, fmt.Sprint("trader-", trader), random)
			}
		})
	}
	return m
}

// pay adds to the chest of a cell, or to a player's purse.
func pay(holder string, gold float64) *events.Event {
	add := map[string]float64{"gold": gold}
	if holder[0] == 'p' {
		event := kinds.PlayerChanged.New(&events.PlayerChanged{Add: add})
		event.Player = holder
		return event
	}
	event := kinds.ActorChanged.New(&events.ActorChanged{Actor: "Chest", Add: add})
	event.Level = holder
	return event
}

// trade pays out before it takes, so that a half that was stored would make gold.
func (m *market) trade(ctx context.Context, c *client.Client, shard string, random *rand.Rand) {
	holders := []string{cell(random.IntN(marketCells)), fmt.Sprint("p", random.IntN(3))}
	direction := random.IntN(2)
	from, to := holders[direction], holders[1-direction]
	gold := float64(1 + random.IntN(chestGold))
	if !m.send(ctx, c, shard, pay(to, gold), pay(from, -gold)) {
		return
	}
	m.trades.Add(1)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.gold[from] -= gold
	m.gold[to] += gold
}

// drive guesses where a cart is, as a shard does that has raced with another.
func (m *market) drive(ctx context.Context, c *client.Client, shard string, random *rand.Rand) {
	from := random.IntN(marketCells)
	cart := fmt.Sprint([]string{"Cart", "Barrow"}[random.IntN(2)], random.IntN(marketCells))
	to := cell((from + 1 + random.IntN(marketCells-1)) % marketCells)
	move := kinds.ActorMoved.New(&events.ActorMoved{Actor: cart, ToLevel: to, To: []float64{float64(random.IntN(100)), 0, 0}})
	move.Level = cell(from)
	if m.send(ctx, c, shard, move) {
		m.drives.Add(1)
	}
}

// send reports whether an atomic batch was stored. Its attempts race with each other, as a ledger's do.
func (m *market) send(ctx context.Context, c *client.Client, shard string, list ...*events.Event) bool {
	batch := &events.Batch{Id: client.NewID(), Shard: shard, Atomic: true, Events: list}
	for patience := impatience; ctx.Err() == nil; patience = min(patience*5/4, 2*time.Second) {
		attempt, cancel := context.WithTimeout(ctx, patience)
		_, err := c.Write(attempt, m.world, batch)
		cancel()
		switch {
		case err == nil:
			return true
		case client.HasCode(err, events.Conflict):
			m.conflicts.Add(1)
			return false
		case !errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
			m.mu.Lock()
			m.faults = append(m.faults[:min(len(m.faults), 9)], fmt.Errorf("batch %s: %w", batch.Id, err))
			m.mu.Unlock()
			return false
		}
	}
	return false
}

// audit stops the traders. Every chest and purse must have what the receipts say, and every cart must be in one cell.
func (m *market) audit(t testing.TB, c *client.Client) error {
	servicetest.Eventually(t, "the market has had a trade, a drive and a conflict", func() bool {
		return m.trades.Load() > 0 && m.drives.Load() > 0 && m.conflicts.Load() > 0
	})
	m.stop()
	state, err := c.State(t.Context(), m.world, &events.StateRequest{WithAllPlayers: true})
	must(t, err)

	gold, carts := map[string]float64{}, map[string]int{}
	var sum float64
	note := func(holder string, values map[string]*structpb.Value) {
		gold[holder] = values["gold"].GetNumberValue()
		sum += gold[holder]
	}
	for _, player := range state.Players {
		note(player.Player, player.Values)
	}
	for _, level := range state.Levels {
		for _, actor := range level.Actors {
			if actor.Actor == "Chest" {
				note(level.Level, actor.Values)
			} else if !actor.Destroyed {
				carts[actor.Actor]++
			}
		}
	}

	faults := m.faults
	if sum != marketCells*chestGold || !maps.Equal(gold, m.gold) {
		faults = append(faults, fmt.Errorf("%s has %g gold, as %v; the receipts say %v", m.world, sum, gold, m.gold))
	}
	for n := range marketCells {
		if carts[fmt.Sprint("Cart", n)] != 1 || carts[fmt.Sprint("Barrow", n)] != 1 {
			faults = append(faults, fmt.Errorf("%s has the carts %v, want one of each", m.world, carts))
			break
		}
	}
	t.Logf("%s: %d trades, %d drives and %d conflicts", m.world, m.trades.Load(), m.drives.Load(), m.conflicts.Load())
	return errors.Join(faults...)
}
