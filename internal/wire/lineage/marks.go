// Package lineage tells a world's histories apart, which restores make reuse each other's seqs.
//
// Every restore ends the log with a world_restored, its mark, whose epoch no other history has had. A world's head
// lists its marks. So two histories are the same up to the first mark that only one of them has:
//
//	the reader's   1 ... 50   51 ... 100
//	the log's      1 ... 50   mark 52 ... 120
//
// A watcher needs only to notice a mark, which its epoch does: see [Since]. A reader that keeps rows must also know
// which of them to replace, and holds a [Place] for that.
package lineage

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/stored"
)

const (
	// mostMarks bounds those of a head, which every commit of the world stores.
	mostMarks = 32
	// leastEpoch is the lowest that a mark begins, whatever the clock says. No count of loads comes near it.
	leastEpoch = 1 << 40
)

// NextEpoch returns the epoch for a mark that is made at a time, in Unix microseconds, and ends an epoch.
// In milliseconds it stays exact as a number in JavaScript.
func NextEpoch(micros int64, ended uint64) uint64 {
	// The one between is for rows that come back: see Place.Floor.
	return max(uint64(max(micros, 0))/1000, leastEpoch, ended+2)
}

// FollowsRestore reports whether a world in an epoch has ever been restored.
func FollowsRestore(epoch uint64) bool { return epoch >= leastEpoch }

// With returns a head's marks and a further one.
func With(marks []*events.RestoreMark, mark *events.RestoreMark) []*events.RestoreMark {
	dropped := max(len(marks)+1-mostMarks, 0)
	return append(slices.Clone(marks[dropped:]), mark)
}

// Through returns the marks up to a seq.
func Through(marks []*events.RestoreMark, seq uint64) []*events.RestoreMark {
	later := slices.IndexFunc(marks, func(mark *events.RestoreMark) bool { return mark.Seq > seq })
	if later < 0 {
		return marks
	}
	return marks[:later:later]
}

// Latest returns a world's last mark, or nil.
func Latest(head *stored.Head) *events.RestoreMark {
	marks := head.GetRestores()
	if len(marks) == 0 {
		return nil
	}
	return marks[len(marks)-1]
}

// At returns a world's mark at a seq, or nil.
func At(head *stored.Head, seq uint64) *events.RestoreMark {
	for _, mark := range head.GetRestores() {
		if mark.Seq == seq {
			return mark
		}
	}
	return nil
}

// Detours returns those of a head whose log, which has some marks, replaces another's and then gets a further mark.
func Detours(replaced *stored.Head, marks []*events.RestoreMark, mark *events.RestoreMark) []*events.RestoreMark {
	if replaced == nil {
		return nil
	}
	shared := Place{Seq: mark.Seq - 1, Marks: marks}.Shared(replaced)
	if shared == mark.Seq-1 {
		return replaced.Detours
	}
	return With(replaced.Detours, &events.RestoreMark{Seq: shared + 1, Epoch: mark.Epoch})
}

// Since returns nil if a reader in an epoch has heard of every restore. Otherwise it gives the first seq at which
// the log may differ from what that reader heard. That is a mark's, unless a restore has been taken back.
func Since(head *stored.Head, epoch uint64) *events.RestoreMark {
	first := firstUnheard(head, epoch)
	for _, detour := range head.GetDetours() {
		if detour.Epoch > epoch && detour.Seq < first.GetSeq() {
			first = detour
		}
	}
	return first
}

func firstUnheard(head *stored.Head, epoch uint64) *events.RestoreMark {
	if epoch > head.GetEpoch() { // The last restore was made under a clock that was behind.
		return Latest(head)
	}
	for _, mark := range head.GetRestores() {
		if mark.Epoch > epoch {
			return mark
		}
	}
	return nil
}
