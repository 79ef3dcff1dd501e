package cow

import "sync/atomic"

// Journal holds the latest entries of a list that only grows. Copies share them, and a later copy can tell what it
// has had added since an earlier one. Its zero value is empty. [Note] adds to it.
type Journal[E any] struct {
	// line is shared by copies of which each goes on from another, and counts the entries of the longest.
	line *atomic.Int64
	// forgotten counts the line's entries before the first that is kept.
	forgotten int
	entries   []E
}

func (j Journal[E]) length() int { return j.forgotten + len(j.entries) }

// Note adds an entry, and forgets all but the latest few.
func Note[E any](j *Journal[E], entry E, few int) {
	length := int64(j.length())
	// Only the first copy to go on from here may use the room after the entries. Any other begins a line of its own.
	if j.line == nil || !j.line.CompareAndSwap(length, length+1) {
		*j = Journal[E]{line: new(atomic.Int64)}
		j.line.Store(1)
	}
	j.entries = append(j.entries, entry)
	excess := max(len(j.entries)-few, 0)
	j.forgotten += excess
	j.entries = j.entries[excess:]
}

// Since returns what was added after earlier, which the caller must not change. It reports false if that
// is forgotten, or if j is not known to go on from earlier.
func (j Journal[E]) Since(earlier Journal[E]) ([]E, bool) {
	from := earlier.length() - j.forgotten
	if j.line == nil || j.line != earlier.line || from < 0 || from > len(j.entries) {
		return nil, false
	}
	return j.entries[from:], true
}
