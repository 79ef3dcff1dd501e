package compactor

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// restless is a log whose worlds owe a decision again as soon as they get one.
type restless struct {
	owed    []*events.WorldInfo
	mu      sync.Mutex
	decided map[string]bool
}

func (r *restless) Owed(context.Context) ([]*events.WorldInfo, error) { return r.owed, nil }

func (*restless) Current(context.Context, string, *world.World) (*world.World, error) {
	return world.New(), nil
}

func (*restless) Designs() *design.Library { return nil }

func (*restless) GiveWay() {}

func (r *restless) Propose(_ context.Context, name string, _ *events.Decision) error {
	time.Sleep(time.Millisecond) // A commit, on the test's own clock.
	r.mu.Lock()
	defer r.mu.Unlock()
	r.decided[name] = true
	return nil
}

func TestBusyWorldsStarveNoOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := &restless{decided: map[string]bool{}}
		for n := range 4 * concurrentWorlds {
			log.owed = append(log.owed, &events.WorldInfo{World: fmt.Sprintf("w%04d", n)})
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		Run(ctx, log, nil, slog.New(slog.NewTextHandler(t.Output(), nil)))
		if len(log.decided) != len(log.owed) {
			t.Errorf("%d worlds of %d got a decision", len(log.decided), len(log.owed))
		}
	})
}
