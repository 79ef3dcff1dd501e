package lineage

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/stored"
)

// history is a log whose events are told apart by their times.
type history struct {
	times []int64
	marks []*events.RestoreMark
}

// Of any two histories that restores lead to, the place says just how much they share.
func TestAPlaceFindsTheSharedPart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	now := int64(1)
	all := []history{{times: []int64{now}}}
	grow := func(h history, count int) history {
		h.times = slices.Clone(h.times)
		for range count {
			now++
			h.times = append(h.times, now)
		}
		return h
	}
	all[0] = grow(all[0], 20)
	for range 60 {
		from := all[random.IntN(len(all))]
		kept := 1 + random.IntN(len(from.times))
		mark := &events.RestoreMark{Seq: uint64(kept + 1), Epoch: leastEpoch + uint64(now)}
		restored := history{from.times[:kept], With(Through(from.marks, uint64(kept)), mark)}
		all = append(all, grow(restored, 1+random.IntN(20)))
	}
	for _, reader := range all {
		for _, log := range all {
			seq := uint64(len(reader.times))
			place, err := Parse(Place{Seq: seq, Time: reader.times[seq-1], Marks: reader.marks}.Token(), seq)
			if err != nil {
				t.Fatal(err)
			}
			head := &stored.Head{Seq: uint64(len(log.times)), Restores: log.marks}
			got, _ := place.In(head, func(_ string, seq uint64) (int64, error) { return log.times[seq-1], nil })
			var want uint64
			for want < min(seq, head.Seq) && reader.times[want] == log.times[want] {
				want++
			}
			if got.Seq != want {
				t.Fatalf("%v and %v share %d events, not %d", reader, log, want, got.Seq)
			}
		}
	}
}

func TestATokenThatNoAnswerGaveIsRefused(t *testing.T) {
	for _, token := range []string{"1", "1.2.3", "1.2.3.4.5", "1.2.3.x", "1.2.3.4.0.6", "1.2.-3.4"} {
		if _, err := Parse(token, 9); err == nil {
			t.Errorf("%q is taken", token)
		}
	}
}
