package budget

import (
	"container/list"
	"time"
)

// entryOverhead is the least that an entry counts as, for its place in the map and in the list.
const entryOverhead = 256

// Cache keeps values for as long as its budget has room for them. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	budget  *Budget
	entries map[K]*list.Element
}

// NewCache returns an empty cache within a budget.
func NewCache[K comparable, V any](b *Budget) *Cache[K, V] {
	return &Cache[K, V]{budget: b, entries: map[K]*list.Element{}}
}

// Get returns the value under a key, if it is still there.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	element := c.entries[key]
	if element == nil {
		return value, false
	}
	c.budget.entries.MoveToBack(element)
	found := element.Value.(*entry)
	found.used = time.Now()
	return found.value.(V), true
}

// Put keeps a value that takes some bytes, in place of any under its key.
func (c *Cache[K, V]) Put(key K, value V, bytes int64) {
	b := c.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if old := c.entries[key]; old != nil {
		b.removeLocked(old)
	}
	added := &entry{value: value, bytes: bytes + entryOverhead, used: time.Now(), forget: func() { delete(c.entries, key) }}
	c.entries[key] = b.entries.PushBack(added)
	b.cached += added.bytes
	b.evictLocked()
}

// Forget lets go of the values that nobody has used since a time.
func (c *Cache[K, V]) Forget(since time.Time) {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	for _, element := range c.entries {
		if !element.Value.(*entry).used.After(since) {
			c.budget.removeLocked(element)
		}
	}
}

// Delete lets go of the value under a key, if there is one.
func (c *Cache[K, V]) Delete(key K) {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	if element := c.entries[key]; element != nil {
		c.budget.removeLocked(element)
	}
}
