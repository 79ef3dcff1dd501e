package cluster

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/coppice/coppice/internal/wire/stored"
)

const (
	digestBytes = 16
	// keptMarks covers a few reports' time at the highest rate of messages.
	keptMarks = 1 << 14
)

// digestAfter extends the digest that a partition begins with by one world, whose hash chain ends in chain.
func digestAfter(digest []byte, world string, chain []byte) []byte {
	sum := sha256.Sum256(slices.Concat(digest, []byte(world), []byte{0}, chain))
	return sum[:digestBytes]
}

// termOf returns what a write adds to the digest, given its world's hash chain after it.
// Two followers have the same digest only if every write has had the same result for both.
func termOf(at place, world string, chain []byte) [digestBytes]byte {
	where := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, at.Message), at.Entry)
	return [digestBytes]byte(digestAfter(where, world, chain))
}

// addTerm gives the same sum in any order, since followers defer different writes.
func addTerm(digest []byte, term [digestBytes]byte) { subtle.XORBytes(digest, digest, term[:]) }

// mark is a follower's digest at the end of a message.
type mark struct {
	seq    uint64
	digest [digestBytes]byte
}

func markOf(seq uint64, digest []byte) mark {
	return mark{seq: seq, digest: [digestBytes]byte(digest)}
}

// agreement finds out whether a follower's log is the same as its peers'. Determinism says that it is, and this catches
// the bug or the damage that makes it otherwise.
//
// Each follower reports its latest mark, but under load no two are at the same message. So a follower remembers its own
// recent marks, for a peer that is behind it. For a peer that is ahead, it keeps that peer's mark until it gets there.
//
// A mark lacks the writes that were deferred when it was taken, and gets them as they are committed. So only the marks
// up to the settled message are compared.
//
// It is not safe for concurrent use.
type agreement struct {
	// own is a ring of this follower's marks, by seq.
	own [keptMarks]mark
	// ahead holds, for each peer, a mark that this follower has yet to reach.
	ahead map[string]mark
	// agrees holds the result of the last comparison with each peer.
	agrees map[string]bool
}

func (a *agreement) record(m mark) { a.own[m.seq%keptMarks] = m }

// amend adds the terms of late writes to the marks from their messages through another.
func (a *agreement) amend(late []mark, through uint64) {
	if len(late) == 0 {
		return
	}
	slices.SortFunc(late, func(x, y mark) int { return cmp.Compare(x.seq, y.seq) })
	var sum [digestBytes]byte
	for seq := max(late[0].seq, through-min(through, keptMarks)); seq <= through; seq++ {
		for len(late) > 0 && late[0].seq <= seq {
			addTerm(sum[:], late[0].digest)
			late = late[1:]
		}
		if m := &a.own[seq%keptMarks]; m.seq == seq {
			addTerm(m.digest[:], sum)
		}
	}
}

// forgetAfter drops the marks of the messages after one.
func (a *agreement) forgetAfter(seq uint64) {
	for i := range a.own {
		if a.own[i].seq > seq {
			a.own[i] = mark{}
		}
	}
}

// markAt returns this follower's mark at a message, if it still has that.
func (a *agreement) markAt(seq uint64) (m mark, known bool) {
	m = a.own[seq%keptMarks]
	return m, m.seq == seq && m != mark{}
}

// compare takes the peers' latest reports. It forgets any peer that is not among them, or that reports no digest.
func (a *agreement) compare(peers map[string]*stored.Standing, settled uint64) {
	ahead := map[string]mark{}
	agrees := map[string]bool{}
	for peer, report := range peers {
		if len(report.Digest) != digestBytes {
			continue
		}
		// A verdict stands until there is a newer one.
		if verdict, known := a.agrees[peer]; known {
			agrees[peer] = verdict
		}
		for _, theirs := range a.marksOf(peer, report) {
			if theirs.seq > settled {
				ahead[peer] = theirs
				break
			}
			if own, known := a.markAt(theirs.seq); known {
				agrees[peer] = own == theirs
			}
		}
	}
	a.ahead = ahead
	a.agrees = agrees
}

// marksOf returns the marks of a peer that are still to be compared, oldest first. The one that was kept from an
// earlier report must not give way to the latest, or a follower that is always behind would never compare any.
func (a *agreement) marksOf(peer string, report *stored.Standing) []mark {
	latest := markOf(settledOf(report.Follower.Applied, report.FirstDeferred), report.Digest)
	if kept, ok := a.ahead[peer]; ok && kept.seq < latest.seq {
		return []mark{kept, latest}
	}
	return []mark{latest}
}

// verdicts returns the peers whose logs were last found the same, and those found different, each sorted.
func (a *agreement) verdicts() (agreeing, differing []string) {
	for _, peer := range slices.Sorted(maps.Keys(a.agrees)) {
		if a.agrees[peer] {
			agreeing = append(agreeing, peer)
		} else {
			differing = append(differing, peer)
		}
	}
	return agreeing, differing
}
