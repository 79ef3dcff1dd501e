package cow

import "slices"

// Put gives an index a value, and returns the one that it had.
func Put[V any](a *Array[V], owner Owner, index int, value V) (old V) {
	old, replaces := a.Get(index)
	place := &a.root
	for shift := a.shift; ; shift -= pageBits {
		p := ownPage(place, owner)
		bit := bitOf(index, shift)
		at := p.position(bit)
		isNew := p.used&bit == 0
		p.used |= bit
		if !replaces {
			p.size++
		}
		switch {
		case shift == 0 && isNew:
			p.values = slices.Insert(p.values, at, value)
			return old
		case shift == 0:
			p.values[at] = value
			return old
		case isNew:
			p.children = slices.Insert(p.children, at, nil)
		}
		place = &p.children[at]
	}
}

// Unset removes the value at an index, and returns it.
func Unset[V any](a *Array[V], owner Owner, index int) (old V) {
	old, has := a.Get(index)
	if !has {
		return old
	}
	if a.Len() == 1 {
		a.root = nil
		return old
	}
	place := &a.root
	for shift := a.shift; ; shift -= pageBits {
		p := ownPage(place, owner)
		bit := bitOf(index, shift)
		at := p.position(bit)
		p.size--
		switch {
		case shift == 0:
			p.values = slices.Delete(p.values, at, at+1)
		case p.children[at].size == 1:
			p.children = slices.Delete(p.children, at, at+1)
		default:
			place = &p.children[at]
			continue
		}
		p.used &^= bit
		return old
	}
}

// ownPage replaces a page by a copy, unless it is the owner's already. In place of nil it makes an empty one.
func ownPage[V any](place **page[V], owner Owner) *page[V] {
	switch p := *place; {
	case p == nil:
		*place = &page[V]{owner: owner}
	case p.owner != owner:
		*place = &page[V]{owner, p.used, p.size, cloneWithRoom(p.children), cloneWithRoom(p.values)}
	}
	return *place
}

// cloneWithRoom leaves room for one more, since most writes add one.
func cloneWithRoom[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return append(slices.Grow([]T(nil), min(len(list)+1, 1<<pageBits)), list...)
}
