package lineage

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Original is the token for a seq from before any restore.
const Original = "0"

// Place is how far a reader of rows has come, and in which history.
type Place struct {
	Seq uint64
	// Epoch is that of the last row, and Time its time in Unix microseconds. Either is 0 if it isn't known.
	Epoch uint64
	Time  int64
	// Marks are those that the reader has passed.
	Marks []*events.RestoreMark
	// Floor is the least epoch that the reader's rows are given.
	//
	// Consumers order rows by epoch first. Usually the rows that replace lost ones begin with a mark, and so come later
	// in that order. They don't if a second restore brings back what the first had lost, or if the world was in no
	// backup and began anew. They would pass for repeats, so they get an epoch above the reader's last.
	Floor uint64
}

// tokenFields is how many numbers a token has before those of its marks.
const tokenFields = 4

// Token returns the place as a text for the reader to keep.
func (p Place) Token() string {
	token := fmt.Appendf(nil, "%d.%d.%d.%d", p.Seq, p.Epoch, max(p.Time, 0), p.Floor)
	for _, mark := range p.Marks {
		token = fmt.Appendf(token, ".%d.%d", mark.Seq, mark.Epoch)
	}
	return string(token)
}

var errNoToken = errors.New("it is not the lineage of an answer")

// Parse returns the place at a seq of the history that a token names. An empty token is [Original].
// After an error the place is in that history too.
func Parse(token string, seq uint64) (Place, error) {
	place := Place{Seq: seq}
	if token == "" || token == Original {
		return place, nil
	}
	count := strings.Count(token, ".") + 1
	if count < tokenFields || count > tokenFields+2*mostMarks || count%2 != 0 {
		return place, errNoToken
	}
	var numbers []uint64
	for field := range strings.SplitSeq(token, ".") {
		number, err := strconv.ParseUint(field, 10, 63)
		if err != nil {
			return place, errNoToken
		}
		numbers = append(numbers, number)
	}
	var marks []*events.RestoreMark
	for pair := range slices.Chunk(numbers[tokenFields:], 2) {
		if pair[0] == 0 {
			return place, errNoToken
		}
		marks = append(marks, &events.RestoreMark{Seq: pair[0], Epoch: pair[1]})
	}
	place.Marks = Through(marks, seq)
	place.Epoch = numbers[1]
	place.Floor = numbers[3]
	if numbers[0] == seq { // The time says nothing of any other seq.
		place.Time = int64(numbers[2])
	}
	return place, nil
}

// Shared returns the last seq up to the place's that, by their marks, the reader and a log have in common.
func (p Place) Shared(head *stored.Head) uint64 {
	return min(p.Seq, lastBeforeLacking(p.Marks, head.GetRestores()), lastBeforeLacking(head.GetRestores(), p.Marks))
}

// lastBeforeLacking returns the seq before the first of some marks that others lack, or else the highest of all.
func lastBeforeLacking(marks, others []*events.RestoreMark) uint64 {
	for _, mark := range marks {
		mayBeDropped := len(others) == mostMarks && mark.Seq < others[0].Seq && mark.Epoch < others[0].Epoch
		isSame := func(other *events.RestoreMark) bool { return other.Seq == mark.Seq && other.Epoch == mark.Epoch }
		if !mayBeDropped && !slices.ContainsFunc(others, isSame) {
			return mark.Seq - 1
		}
	}
	return ^uint64(0)
}

// In returns where the reader goes on in a log. That is an earlier seq if some of its rows are void.
// timeAt gives the time of one of the log's events.
func (p Place) In(head *stored.Head, timeAt func(world string, seq uint64) (int64, error)) (Place, error) {
	shared := p.Shared(head)
	// A world that was in no backup has no mark. It is another from its first event on.
	if shared > head.GetSeq() {
		return p.backTo(0, head), nil
	}
	if shared < p.Seq {
		return p.backTo(shared, head), nil
	}
	if p.Time == 0 || p.Seq <= head.GetBase() {
		return p, nil
	}
	time, err := timeAt(head.World, p.Seq)
	if err != nil || time == p.Time {
		return p, err
	}
	return p.backTo(0, head), nil
}

func (p Place) backTo(seq uint64, head *stored.Head) Place {
	back := Place{Seq: seq, Epoch: p.Epoch, Floor: p.Floor, Marks: Through(head.GetRestores(), seq)}
	if At(head, seq+1).GetEpoch() <= p.Epoch {
		back.Floor = max(p.Epoch, 1) + 1
		back.Epoch = back.Floor
	}
	return back
}
