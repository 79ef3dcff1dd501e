package cluster

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/stored"
)

// keptMarks covers a few reports' time at the highest rate of messages.
const keptMarks = 1 << 14

// mark is a log's digest after a message.
type mark struct {
	seq    uint64
	digest [digestBytes]byte
}

// standing is how a follower stands, for itself and for its reports. It is safe for concurrent use.
type standing struct {
	lock             sync.Mutex
	state            events.FollowerState_Value
	trouble          string
	applied, durable uint64
	moved            time.Time
	// marks is a ring, by seq.
	marks *[keptMarks]mark
	last  mark
	// ahead holds a mark of each peer that this follower has yet to reach, and agrees the last verdict on each.
	ahead  map[string]mark
	agrees map[string]bool
}

// setState reports whether that is news. A halt is final.
func (s *standing) setState(state events.FollowerState_Value, trouble string) bool {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.state == events.FollowerState_halted || s.state == state && s.trouble == trouble {
		return false
	}
	s.state, s.trouble = state, trouble
	return true
}

func (s *standing) isServing() bool {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.state == events.FollowerState_serving
}

func (s *standing) position() uint64 {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.applied
}

func (s *standing) isDurable() bool {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.durable == s.applied
}

// quiet reports whether no message has come for a while.
func (s *standing) quiet() bool {
	s.lock.Lock()
	defer s.lock.Unlock()
	return time.Since(s.moved) > lookEvery
}

func (s *standing) reach(seq uint64, marks []mark, durable bool) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if seq != s.applied {
		s.applied, s.moved = seq, time.Now()
	}
	if durable {
		s.durable = seq
	}
	if s.marks == nil {
		s.marks = new([keptMarks]mark)
	}
	for _, s.last = range marks {
		s.marks[s.last.seq%keptMarks] = s.last
	}
}

func (s *standing) report(partition int) *stored.Standing {
	s.lock.Lock()
	defer s.lock.Unlock()
	report := &stored.Standing{Partition: uint32(partition), Durable: s.durable, Follower: &events.Follower{State: s.state, Trouble: s.trouble, Applied: s.applied}}
	if s.marks != nil && s.last.seq == s.applied && s.last != (mark{}) {
		report.Digest = slices.Clone(s.last.digest[:])
	}
	for _, peer := range slices.Sorted(maps.Keys(s.agrees)) {
		if s.agrees[peer] {
			report.Follower.Agrees = append(report.Follower.Agrees, peer)
		} else {
			report.Follower.Differs = append(report.Follower.Differs, peer)
		}
	}
	return report
}

// compare takes the other followers' reports, by their nodes. It returns those whose logs differ, unless this
// follower may still be of the majority. Of two that differ, both halt: nothing tells which is right.
func (s *standing) compare(peers map[string]*stored.Standing) (outvotedBy []string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.marks == nil {
		return nil
	}
	ahead, agrees := map[string]mark{}, map[string]bool{}
	for peer, report := range peers {
		if len(report.Digest) != digestBytes {
			continue
		}
		if verdict, known := s.agrees[peer]; known {
			agrees[peer] = verdict
		}
		theirs := []mark{{report.Follower.Applied, [digestBytes]byte(report.Digest)}}
		if earlier, ok := s.ahead[peer]; ok && earlier.seq < theirs[0].seq {
			theirs = []mark{earlier, theirs[0]}
		}
		for _, m := range theirs {
			if own := s.marks[m.seq%keptMarks]; m.seq > s.applied {
				ahead[peer] = m
				break
			} else if own.seq == m.seq && own != (mark{}) {
				agrees[peer] = own == m
			}
		}
		if same, known := agrees[peer]; known && !same {
			outvotedBy = append(outvotedBy, peer)
		}
	}
	if s.ahead, s.agrees = ahead, agrees; 2*len(outvotedBy) <= len(peers) {
		return nil
	}
	slices.Sort(outvotedBy)
	return outvotedBy
}
