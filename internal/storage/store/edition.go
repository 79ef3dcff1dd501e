package store

import (
	"errors"
	"slices"
	"sync"

	bolt "go.etcd.io/bbolt"
)

// ErrReplaced says that a world was restored while it was being read. Trying again reads the new history.
var ErrReplaced = errors.New("a world was restored meanwhile")

// Edition stands for a world's history until that is replaced. Within one edition a seq always means the same event,
// so whatever is kept by seq must be kept by edition too. The zero Edition never ends.
//
// Readers hold no lock. They take the edition, read, and then check it. An edition ends before the transaction that
// replaces it begins, and the next can be had only once the catalog has the new head. So all that was read between
// taking and a check that passes is of one history.
type Edition struct {
	all    *editions
	world  string
	number uint64
}

// editions counts the replacements since the store was opened.
type editions struct {
	mu sync.Mutex
	// numbers is by world, and has their sum under "".
	numbers map[string]uint64
	// changing lists the keys of numbers whose commit is under way, and done is closed when that ends.
	changing []string
	done     chan struct{}
}

// Edition returns a world's present edition or, for "", one that ends with any world's.
// It waits for a commit that is replacing that world.
func (s *Store) Edition(world string) Edition {
	all := &s.editions
	all.mu.Lock()
	defer all.mu.Unlock()
	for slices.Contains(all.changing, world) {
		done := all.done
		all.mu.Unlock()
		<-done
		all.mu.Lock()
	}
	return Edition{all: all, world: world, number: all.numbers[world]}
}

// Check fails with [ErrReplaced] if the edition has ended.
func (e Edition) Check() error {
	if e.all == nil {
		return nil
	}
	e.all.mu.Lock()
	defer e.all.mu.Unlock()
	if e.all.numbers[e.world] != e.number {
		return ErrReplaced
	}
	return nil
}

// end ends the editions of some worlds. Their next ones begin when begin is called. It needs the writer's lock.
func (all *editions) end(worlds []string) (begin func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.numbers == nil {
		all.numbers = map[string]uint64{}
	}
	all.changing = append(slices.Clone(worlds), "")
	all.done = make(chan struct{})
	for _, world := range all.changing {
		all.numbers[world]++
	}
	return func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		all.changing = nil
		close(all.done)
	}
}

// updateIn is update for a change that was derived from an edition, and must not outlast it. Transactions take turns,
// so this one either comes before the replacement, which deletes what it wrote, or finds the edition ended.
func (s *Store) updateIn(edition Edition, f func(*bolt.Tx) error) error {
	var ended error
	err := s.update(func(tx *bolt.Tx) error {
		ended = edition.Check()
		if ended != nil {
			return nil //nolint:nilerr // An error here would cast doubt on the file.
		}
		return f(tx)
	})
	if err != nil {
		return err
	}
	return ended
}
