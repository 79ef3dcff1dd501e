package verbs

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/recent"
	"github.com/coppice/coppice/internal/wire/stored"
)

// eventOverhead is about what an event's tag and length take in a page.
const eventOverhead = 3

// readFilter picks the facts of one read.
type readFilter struct {
	// request has its levels in order.
	request *events.ReadRequest
	shard   string
	// follower is where that shard is as of the answer's Through. It is nil until that is needed.
	follower *follower
}

func newReadFilter(request *events.ReadRequest) *readFilter {
	slices.Sort(request.Levels)
	return &readFilter{request: request, shard: request.Shard}
}

// wants reports whether the read gets a fact. wasIn says that its shard was in the fact's level until that fact.
func (f *readFilter) wants(route *recent.Route, wasIn bool) bool {
	switch {
	case len(f.request.Levels) == 0 && f.shard == "":
		return true
	case route.OfPlayer:
		return false
	default:
		return route.OfWorld || wasIn || f.has(route.Level) || route.ToLevel != "" && f.has(route.ToLevel)
	}
}

func (f *readFilter) has(level string) bool {
	_, isNamed := slices.BinarySearch(f.request.Levels, level)
	return isNamed || f.follower != nil && f.follower.has(level)
}

// interest returns what the read waits for. That is every fact while it isn't known where its shard is.
func (f *readFilter) interest() recent.Interest {
	switch {
	case f.shard == "":
		return recent.Interest{Levels: f.request.Levels}
	case f.follower == nil:
		return recent.Interest{}
	default:
		return recent.Interest{Levels: slices.Concat(f.request.Levels, f.follower.levels()), Shard: f.shard}
	}
}

// scan adds events to answer, and moves its Through on towards the head.
func (c *call) scan(filter *readFilter, head *stored.Head, answer *recent.Page) (err error) {
	if answer.Through == head.Seq {
		return nil
	}
	if err := c.reserve(pageBytes); err != nil {
		return err
	}
	if filter.shard != "" && filter.follower == nil {
		if filter.follower, err = c.followerAt(filter.shard, answer.Through); err != nil {
			return err
		}
	}

	s := scanner{call: c, filter: filter, answer: answer, room: c.budget}
	if tail, ok := c.recent.Tail(c.edition, answer.Through, head); ok {
		err = s.scanTail(tail)
	} else {
		err = s.scanLog()
	}
	if err == nil && filter.follower != nil {
		c.remember(filter.follower, answer.Through)
	}
	return err
}

// scanner fills a page, from memory or from the disk. Both give the same answer.
type scanner struct {
	call   *call
	filter *readFilter
	answer *recent.Page
	// room is what is left of the page's budget.
	room int
}

func (s *scanner) isFull() bool {
	limit := int(s.filter.request.Limit)
	return s.room <= 0 || limit > 0 && s.answer.Len() == limit
}

func (s *scanner) scanLog() error {
	answer := s.answer
	last := min(answer.Seq, answer.Through+scanEvents)
	for record, err := range s.call.store.Records(s.call.world, answer.Through+1, last) {
		if err != nil {
			return err
		}
		for _, fact := range record.Events[answer.Through+1-record.Seq:] {
			if s.isFull() {
				return nil
			}
			answer.Through++
			route := recent.RouteOf(fact)
			wasIn := false
			if s.filter.follower != nil && route.MovesShards {
				if wasIn, err = s.call.follow(s.filter.follower, fact, answer.Through, record.Shard); err != nil {
					return err
				}
			}
			if s.filter.wants(&route, wasIn) {
				answer.Events = append(answer.Events, stamped(fact, answer.Through, record))
				s.room -= fact.SizeVT() + eventOverhead
			}
		}
	}
	return nil
}

func (s *scanner) scanTail(tail recent.Tail) error {
	answer := s.answer
	for span := range tail.Spans(answer.Through, answer.Seq) {
		if s.isFull() {
			return nil
		}
		wasIn, err := s.followSpan(span)
		if err != nil {
			return err
		}
		if !s.filter.wants(&span.Route, wasIn) {
			answer.Through = span.Last
			continue
		}
		for fact := range span.Facts(answer.Through) {
			if s.isFull() {
				return nil
			}
			answer.Through = fact.Seq
			answer.Add(fact)
			s.room -= fact.Size() + eventOverhead
		}
	}
	return nil
}

// followSpan is [call.follow] for a span, which is decoded only if it may move the read's shard.
func (s *scanner) followSpan(span *recent.Span) (wasIn bool, err error) {
	if s.filter.follower == nil || !span.MovesShards {
		return false, nil
	}
	fact, err := span.Decode()
	if err != nil {
		return false, err
	}
	return s.call.follow(s.filter.follower, fact, span.First, span.Writer())
}
