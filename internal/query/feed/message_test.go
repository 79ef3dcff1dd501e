package feed

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/budget"
	"github.com/coppice/coppice/internal/query/recent"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
)

type handover struct{ recent.Draft }

func (h *handover) Appended(record *stored.Record, encoded []byte) { h.Add(record, encoded) }
func (h *handover) Committed()                                     { h.Publish() }

type sentMessage struct {
	Header nats.Header
	Body   string
}

// messagesFrom returns all that a relay would send after a position.
func messagesFrom(t *testing.T, r *Relay, at position) (all []sentMessage) {
	head := r.log.Head("w")
	for at.seq < head.Seq {
		err := compose(head, at, r.records(r.log.Edition("w"), at.seq, head), func(msg *nats.Msg, to position) error {
			all = append(all, sentMessage{msg.Header, string(msg.Data)})
			at = to
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func TestMessagesAreTheSameFromMemoryAndFromTheDisk(t *testing.T) {
	t.Parallel()
	log, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	tails := recent.New(log, budget.New(64<<20), true)
	removal := kinds.InstanceRemoved.In(&events.Event{Level: "Forest"}, &events.InstanceRemoved{At: []float64{1, 2, 3}})
	regrowth := kinds.InstancesRegrown.In(&events.Event{Level: "Forest"}, &events.ChangesUndone{
		Instances: slices.Repeat([]*events.UndoneChange{{At: []float64{1, 2, 3}, Undoes: 1}}, 2000),
	})
	batch := slices.Repeat([]*events.Event{removal}, 300)
	for _, facts := range [][]*events.Event{batch, batch, batch, {removal, regrowth, removal}, batch} {
		run := log.NewRun("w")
		run.Observe(&handover{tails.NewDraft("w")})
		err := run.Append(&stored.Record{Seq: log.Head("w").GetSeq() + 1, Time: 7, Epoch: 1, Shard: "eu-1", Events: facts})
		if err := errors.Join(err, log.Commit([]*store.Run{run})); err != nil {
			t.Fatal(err)
		}
	}
	fromDisk := messagesFrom(t, &Relay{log: log}, position{})
	if err := log.Close(); err != nil { // From here on, the disk can't help.
		t.Fatal(err)
	}
	inMemory := &Relay{log: log, Recent: tails}
	if diff := cmp.Diff(fromDisk, messagesFrom(t, inMemory, position{})); diff != "" {
		t.Errorf("%.2000s", diff)
	}

	lines := func(messages []sentMessage) (text []byte) {
		for _, m := range messages {
			text = append(text, m.Body...)
		}
		return text
	}
	if got, want := bytes.Count(lines(fromDisk), []byte("\n")), 4*len(batch)+2002; got != want {
		t.Errorf("the feed has %d rows, want %d", got, want)
	}
	splits := 0
	for i, m := range fromDisk {
		at, _ := positionOf(m.Header)
		splits += int(min(at.part, 1))
		if !bytes.Equal(lines(messagesFrom(t, inMemory, at)), lines(fromDisk[i+1:])) {
			t.Errorf("a relay that goes on after message %d sends other rows", i)
		}
	}
	if splits == 0 {
		t.Error("no message ends within the regrowth")
	}
}
