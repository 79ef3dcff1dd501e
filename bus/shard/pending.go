package shard

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
)

// Pending is the outcome, now or to come, of one call to [Client.Submit]. It
// may be copied, and asked any number of times from any goroutine.
type Pending struct {
	batch *batch
	call  int
}

// Done is closed once Wait would not block, which suits a game loop that polls.
func (p Pending) Done() <-chan struct{} { return p.batch.done }

// Wait returns the receipt once the events are on disk. Its issues and trigger
// results are those of the call's own events, and their indexes count within the
// call. Its seq and clocks are those after the whole batch, which may hold later calls too.
//
// If ctx ends first, the events are still sent. After an *[events.Error] that
// is not retryable, none of them was stored.
func (p Pending) Wait(ctx context.Context) (*events.Receipt, error) {
	if err := p.batch.wait(ctx); err != nil {
		return nil, err
	}
	call := p.batch.calls[p.call]
	whole := call.outcome.receipt
	own := call.inRequest()
	if err := call.outcome.err; err != nil {
		if index, ok := faultyIndex(err); ok {
			return nil, atIndex(err, int(index-own.from))
		}
		return nil, err
	}
	receipt := &events.Receipt{
		Seq: whole.Seq, Epoch: whole.Epoch, PlayTime: whole.PlayTime, GameTime: whole.GameTime,
		Session: whole.Session, Design: whole.Design, RealTime: whole.RealTime, Map: whole.Map,
	}
	for _, issue := range whole.Issues {
		if indexes := own.renumber(issue.Indexes); len(indexes) > 0 || len(issue.Indexes) == 0 {
			receipt.Issues = append(receipt.Issues,
				&events.Issue{Code: issue.Code, Indexes: indexes, Applied: issue.Applied, Message: issue.Message})
		}
	}
	from, _ := slices.BinarySearchFunc(whole.Triggers, own.from, func(result *events.TriggerResult, index uint32) int {
		return cmp.Compare(result.Index, index)
	})
	for _, result := range whole.Triggers[from:] {
		if result.Index >= own.to {
			break
		}
		result = proto.CloneOf(result)
		result.Index -= own.from
		receipt.Triggers = append(receipt.Triggers, result)
	}
	return receipt, nil
}

// renumber returns those of the sorted indexes that are in s, counted from its start.
func (s span) renumber(indexes []uint32) []uint32 {
	from, _ := slices.BinarySearch(indexes, s.from)
	to, _ := slices.BinarySearch(indexes, s.to)
	own := slices.Clone(indexes[from:to])
	for i := range own {
		own[i] -= s.from
	}
	return own
}

// faultyIndex returns the position of the event that err blames, if it blames one.
func faultyIndex(err error) (uint32, bool) {
	failure, ok := errors.AsType[*events.Error](err)
	return failure.GetIndex(), ok && failure.Index != nil
}

// atIndex returns a copy of an *events.Error that blames the event at index.
func atIndex(err error, index int) error {
	failure, ok := errors.AsType[*events.Error](err)
	if !ok {
		return err
	}
	located := proto.CloneOf(failure)
	located.Index = new(uint32(index))
	return located
}
