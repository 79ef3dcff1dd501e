package undo

import (
	"iter"

	"github.com/coppice/coppice/events"
)

// SeqSetOf returns the set of some seqs, which are in order and distinct. That is nil if there are none.
func SeqSetOf(sorted []uint64) *events.SeqSet {
	if len(sorted) == 0 {
		return nil
	}
	var runs []uint64
	var last uint64
	for _, seq := range sorted {
		if len(runs) > 0 && seq == last+1 {
			runs[len(runs)-1]++
		} else {
			runs = append(runs, seq-last, 1)
		}
		last = seq
	}
	return &events.SeqSet{Runs: runs}
}

// CutSeqSet is [SeqSetOf] for at most so many runs. It also returns the seqs that are left.
func CutSeqSet(sorted []uint64, runs int) (set *events.SeqSet, rest []uint64) {
	for i := 1; i < len(sorted); i++ {
		if sorted[i] != sorted[i-1]+1 {
			runs--
		}
		if runs == 0 {
			return SeqSetOf(sorted[:i]), sorted[i:]
		}
	}
	return SeqSetOf(sorted), nil
}

// runsOf yields the first and the last seq of each run.
func runsOf(set *events.SeqSet) iter.Seq2[uint64, uint64] {
	return func(yield func(first, last uint64) bool) {
		var last uint64
		for runs := set.GetRuns(); len(runs) >= 2; runs = runs[2:] {
			first := last + runs[0]
			last = first + runs[1] - 1
			if !yield(first, last) {
				return
			}
		}
	}
}

// Seqs yields a set's seqs in order.
func Seqs(set *events.SeqSet) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for first, last := range runsOf(set) {
			for seq := first; seq <= last; seq++ {
				if !yield(seq) {
					return
				}
			}
		}
	}
}

// Holds reports whether a set has a seq. It costs by the set's runs.
func Holds(set *events.SeqSet, seq uint64) bool {
	for first, last := range runsOf(set) {
		if seq <= last {
			return first <= seq
		}
	}
	return false
}
