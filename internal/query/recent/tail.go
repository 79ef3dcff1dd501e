package recent

import (
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// A tail that outgrows one of these is cut to half of it, so that most commits copy nothing.
const (
	tailBytes = 4 << 20
	tailAge   = 3 * time.Second
)

// Tail is the newest commits of a world, without a gap. It never changes, and so is read without a lock.
type Tail struct {
	commits []commit
	bytes   int
}

// commit is a world's records of one transaction, of which there is at least one.
type commit struct {
	records []*record
	bytes   int
	at      time.Time
}

func (c *commit) first() uint64 { return c.records[0].first }

func (c *commit) last() uint64 { return c.records[len(c.records)-1].last }

// with returns the tail that ends in a further commit. Only the newest tail of a world may be asked.
func (t Tail) with(next commit) Tail {
	if n := len(t.commits); n > 0 && t.commits[n-1].last()+1 != next.first() {
		t = Tail{}
	}
	t.commits = append(t.commits, next)
	t.bytes += next.bytes
	exceeds := func(bytes int, age time.Duration) bool {
		return len(t.commits) > 1 && (t.bytes > bytes || next.at.Sub(t.commits[0].at) > age)
	}
	if !exceeds(tailBytes, tailAge) {
		return t
	}
	for exceeds(tailBytes/2, tailAge/2) {
		t.bytes -= t.commits[0].bytes
		t.commits = t.commits[1:]
	}
	t.commits = slices.Clone(t.commits) // The old array would keep the dropped commits alive.
	return t
}

// Tail returns the tail of a world's edition, if that has all the facts after a seq and through the head.
func (l *Log) Tail(edition store.Edition, after uint64, head *stored.Head) (Tail, bool) {
	t, ok := l.tails.Get(edition)
	isTrimmed := after < head.Base
	return t, ok && !isTrimmed && t.commits[0].first() <= after+1 && t.commits[len(t.commits)-1].last() >= head.Seq
}

// records yields those that have a fact after one seq and through another.
func (t Tail) records(after, through uint64) iter.Seq[*record] {
	return func(yield func(*record) bool) {
		start := sort.Search(len(t.commits), func(i int) bool { return t.commits[i].last() > after })
		for _, c := range t.commits[start:] {
			for _, r := range c.records {
				if r.first > through {
					return
				}
				if r.last > after && !yield(r) {
					return
				}
			}
		}
	}
}

// Spans yields those that have a fact after one seq and through another, which must be the last of a record.
func (t Tail) Spans(after, through uint64) iter.Seq[*Span] {
	return func(yield func(*Span) bool) {
		for r := range t.records(after, through) {
			for i := range r.spans {
				if span := &r.spans[i]; span.Last > after && !yield(span) {
					return
				}
			}
		}
	}
}
