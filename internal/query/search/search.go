package search

import (
	"iter"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Search is one pass over a stretch of a world's log.
type Search struct {
	World   string
	Matcher *Matcher
	// From and Through bound the stretch, and shrink as the search passes. It is over once From is past Through.
	From, Through uint64
	NewestFirst   bool
	// Effort, if not 0, is about how many events the search may read before it stops.
	Effort int
}

// Hit is a fact that matched. The caller may change it.
type Hit struct {
	Seq    uint64
	Record *stored.Record
	Fact   *events.Event
}

// Stamped returns the fact with what its record holds for it.
func (h Hit) Stamped() *events.Event {
	event, record := h.Fact, h.Record
	event.Seq = h.Seq
	event.Time = timestamppb.New(time.UnixMicro(record.Time))
	event.Shard = record.Shard
	event.User = record.User
	if len(record.BatchId) == len(ulid.ULID{}) {
		event.BatchId = ulid.ULID(record.BatchId).String()
	}
	return event
}

// Over reports whether nothing is left to search.
func (s *Search) Over() bool { return s.From > s.Through }

// Hits yields what matches, and leaves s at the place to go on from. It stops at the first error.
func (x *Index) Hits(s *Search) iter.Seq2[Hit, error] {
	return func(yield func(Hit, error) bool) {
		s.From = max(s.From, x.store.Head(s.World).GetBase()+1)
		w := walk{Index: x, Search: s, late: s.Matcher.query(false), yield: yield}
		if s.From <= s.Matcher.past.lastUpdate() {
			w.early = s.Matcher.query(true)
		}
		if err := s.Matcher.Err(); err != nil {
			yield(Hit{}, err)
		} else if w.visit(topTier, 0) {
			s.From = s.Through + 1
		}
	}
}

type walk struct {
	*Index
	*Search
	// early is for what lies before the world's last update, and late for the rest.
	early, late query
	yield       func(Hit, error) bool
	read        int
}

// visit reports false to stop.
func (w *walk) visit(tier int, n uint64) bool {
	from, through := max(n*span(tier)+1, w.From), min((n+1)*span(tier), w.Through)
	switch {
	case from > through:
		return true
	case tier == 0:
		return w.readPage(from, through)
	}
	children := w.children(w.World, &w.late, tier, n)
	if last := w.Matcher.past.lastUpdate(); from <= last {
		early := min((last-1-n*span(tier))/span(tier-1)+1, fan)
		children |= w.children(w.World, &w.early, tier, n) & uint32(1<<early-1)
	}
	for i := range uint64(fan) {
		if w.NewestFirst {
			i = fan - 1 - i
		}
		if children&(1<<i) != 0 && !w.visit(tier-1, n*fan+i) {
			return false
		}
	}
	return true
}

func (w *walk) readPage(from, through uint64) bool {
	var hits []Hit
	for record, err := range w.store.Records(w.World, from, through) {
		if err != nil {
			w.yield(Hit{}, err)
			return false
		}
		last := record.Seq + uint64(len(record.Events)) - 1
		// A record that reaches into the next page is finished now, rather than decoded twice.
		from, through = min(from, max(record.Seq, w.From)), max(through, min(last, w.Through))
		for i, fact := range record.Events {
			if seq := record.Seq + uint64(i); w.From <= seq && seq <= w.Through && w.Matcher.Matches(seq, record, fact) {
				hits = append(hits, Hit{seq, record, fact})
			}
		}
		w.read += len(record.Events)
	}
	if err := w.Matcher.Err(); err != nil {
		w.yield(Hit{}, err)
		return false
	}
	if w.NewestFirst {
		slices.Reverse(hits)
	}
	for _, hit := range hits {
		if w.pass(hit.Seq, hit.Seq); !w.yield(hit, nil) {
			return false
		}
	}
	w.pass(from, through)
	return w.Effort == 0 || w.read < w.Effort
}

func (w *walk) pass(from, through uint64) {
	if w.NewestFirst {
		w.Through = from - 1
	} else {
		w.From = through + 1
	}
}
