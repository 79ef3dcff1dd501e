package cli

import (
	"cmp"
	"context"
	"fmt"
	"sync"
)

// mostFollowed bounds the requests that one command keeps waiting at the service.
const mostFollowed = 1000

// searchEach shows the worlds' logs one after another or, if they are followed, all at once.
func (a *app) searchEach(ctx context.Context, worlds *realms, follow bool, show func(*search) error) error {
	if worlds.one() != "" {
		c, err := a.connect()
		if err != nil {
			return err
		}
		return show(&search{app: a, client: c, world: worlds.one()})
	}
	c, names, err := worlds.open(ctx, a)
	if err != nil {
		return err
	}
	if follow && len(names) > mostFollowed {
		return fmt.Errorf("--follow takes at most %d worlds; name fewer, or read the feed", mostFollowed)
	}
	a.doubts = &doubts{worlds: len(names), of: map[string]bool{}}
	showOne := func(in *app, world string) (bool, error) {
		own := *c // A search sets its patience.
		return false, show(&search{app: in, client: &own, world: world})
	}
	if !follow {
		return a.eachWorld(ctx, names, showOne).failure()
	}
	failures := make([]error, len(names))
	var following sync.WaitGroup
	for i, world := range names {
		following.Go(func() {
			in := a.in(world)
			_, failures[i] = showOne(in, world)
			if ctx.Err() == nil {
				in.remarkf("no longer followed: %v", failures[i])
			}
		})
	}
	following.Wait()
	return cmp.Or(failures...)
}

// doubts holds back the warnings about a filter's names. Of many worlds, most have never seen any one player.
type doubts struct {
	worlds int

	mu sync.Mutex
	// of has the worlds that lack some name.
	of map[string]bool
}

// isShared notes a world's doubt, and reports whether every world now has one.
func (d *doubts) isShared(world string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.of[world] = true
	return len(d.of) == d.worlds
}
