package design

import (
	"runtime"
	"sync"
	"weak"

	"golang.org/x/sync/singleflight"
)

// cache remembers values for as long as something else holds them.
type cache[T any] struct {
	loading singleflight.Group

	mu     sync.Mutex
	values map[Hash]weak.Pointer[T]
}

func (c *cache[T]) peek(hash Hash) *T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.values[hash].Value()
}

func (c *cache[T]) get(hash Hash, load func() (*T, error)) (*T, error) {
	if value := c.peek(hash); value != nil {
		return value, nil
	}
	loaded, err, _ := c.loading.Do(string(hash[:]), func() (any, error) {
		if value := c.peek(hash); value != nil {
			return value, nil
		}
		value, err := load()
		if err == nil {
			c.put(hash, value)
		}
		return value, err
	})
	value, _ := loaded.(*T)
	return value, err
}

func (c *cache[T]) put(hash Hash, value *T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.values == nil {
		c.values = map[Hash]weak.Pointer[T]{}
	}
	c.values[hash] = weak.Make(value)
	// A strong pointer here would keep the cache alive for as long as the value.
	self := weak.Make(c)
	runtime.AddCleanup(value, func(hash Hash) {
		if c := self.Value(); c != nil {
			c.forget(hash)
		}
	}, hash)
}

func (c *cache[T]) forget(hash Hash) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.values[hash].Value() == nil {
		delete(c.values, hash)
	}
}
