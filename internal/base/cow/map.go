// Package cow has an ordered map, a sparse array and a journal whose copies share what they have in common.
//
// A Map is a small value: assigning it copies it. Every write names an Owner
// and changes in place only the nodes that this owner made, so a copy is safe
// from the moment that writers move on to a new owner. The B-tree libraries
// offer neither that nor a comparison that skips shared nodes.
package cow

import (
	"encoding/binary"
	"iter"
	"sync/atomic"
)

// Owner stands for one writer's right to change nodes in place.
type Owner uint64

var owners atomic.Uint64

// NewOwner returns an owner that no node has yet.
func NewOwner() Owner { return Owner(owners.Add(1)) }

// Key is what orders a Map.
type Key[K any] interface {
	Compare(K) int
	// Prefix never falls as keys rise. Searches go by it, and compare only keys with equal ones.
	Prefix() uint64
}

// PrefixOf returns the prefix for keys that are ordered first by a text.
func PrefixOf(text string) uint64 {
	var first [8]byte
	copy(first[:], text)
	return binary.BigEndian.Uint64(first[:])
}

// Map is a B+ tree. Its zero value is empty. [Set] and [Delete] change it.
type Map[K Key[K], V any] struct {
	root *node[K, V]
}

// Len returns the number of entries.
func (m Map[K, V]) Len() int {
	if m.root == nil {
		return 0
	}
	return m.root.size
}

// Same reports whether the two are copies of each other. It can tell only for
// maps whose owners write no more.
func (m Map[K, V]) Same(other Map[K, V]) bool { return m.root == other.root }

// Get returns the value of key.
func (m Map[K, V]) Get(key K) (value V, ok bool) {
	n := m.root
	if n == nil {
		return value, false
	}
	sought := seek(key)
	for n.height > 0 {
		n = n.children[n.childFor(&sought)]
	}
	if i, found := n.search(0, &sought); found {
		return n.at(i).value, true
	}
	return value, false
}

// At returns the value of key, or the zero value.
func (m Map[K, V]) At(key K) V {
	value, _ := m.Get(key)
	return value
}

// Has reports whether key has a value.
func (m Map[K, V]) Has(key K) bool {
	_, ok := m.Get(key)
	return ok
}

// Rank counts the keys less than key.
func (m Map[K, V]) Rank(key K) int {
	n, rank := m.root, 0
	if n == nil {
		return 0
	}
	sought := seek(key)
	for n.height > 0 {
		i := n.childFor(&sought)
		for _, child := range n.children[:i] {
			rank += child.size
		}
		n = n.children[i]
	}
	i, _ := n.search(0, &sought)
	return rank + i
}

// All yields the entries in order. The map must not change meanwhile; that holds for every iterator.
func (m Map[K, V]) All() iter.Seq2[K, V] { return m.Skip(0) }

// Skip yields all but the first n entries.
func (m Map[K, V]) Skip(n int) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		if m.root != nil {
			m.root.walk(n, yield)
		}
	}
}

// From yields the entries whose keys are at least key.
func (m Map[K, V]) From(key K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		if m.root != nil {
			m.root.walkFrom(new(seek(key)), yield)
		}
	}
}

// Keys returns the keys in order, for a loop that changes the map.
func (m Map[K, V]) Keys() []K {
	keys := make([]K, 0, m.Len())
	for key := range m.All() {
		keys = append(keys, key)
	}
	return keys
}
