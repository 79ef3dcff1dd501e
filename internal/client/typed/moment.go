// Package typed reads moments and places as people type them, for the commands and the console alike.
package typed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/client"
)

// People name a point in a world's history by a seq, a time, a slot or "now". What could mean two things is refused.

// Moment has at most one of Seq, Time and Slot. With none, it is the present.
type Moment struct {
	// Text is as it was typed.
	Text string
	Seq  *uint64
	Time *Time
	Slot string
	// labelled is set if a prefix said which kind was meant.
	labelled bool
}

// ParseMoment reads a moment. The prefixes seq:, time: and slot: settle what kind it is.
func ParseMoment(text string, now time.Time) (Moment, error) {
	kind, rest, _ := strings.Cut(text, ":")
	m := Moment{Text: text, labelled: slices.Contains([]string{"seq", "time", "slot"}, kind)}
	if !m.labelled {
		kind, rest = kindOf(text), text
	}
	// The seq tells an event from the others of its batch.
	if found := seqSuffix.FindStringSubmatch(rest); found != nil && kind == "time" {
		kind = "seq"
		rest = found[1]
	}
	switch {
	case rest == "":
		return m, errors.New("the moment is empty; give a seq, a time, a slot or now")
	case kind == "seq":
		seq, err := strconv.ParseUint(rest, 10, 64)
		if m.Seq = &seq; err != nil {
			return m, fmt.Errorf("%q is not a seq; `coppice log` shows them", rest)
		}
	case kind == "slot":
		m.Slot = rest
	case rest != "now":
		t, err := ParseTime(rest, now)
		m.Time = &t
		return m, err
	}
	return m, nil
}

func kindOf(text string) string {
	switch {
	case strings.Trim(text, "0123456789") == "":
		return "seq"
	case text == "now" || looksLikeTime(text):
		return "time"
	default:
		return "slot"
	}
}

// Resolve returns the seq of the last event at or before the moment.
func (m Moment) Resolve(ctx context.Context, c *client.Client, world string) (uint64, error) {
	if m.Slot != "" || !m.labelled {
		list, err := c.Slots(ctx, world)
		if err != nil {
			return 0, err
		}
		i := slices.IndexFunc(list.Slots, func(s *events.Slot) bool { return s.Slot == m.Slot || !m.labelled && s.Slot == m.Text })
		switch {
		case m.Slot != "" && i >= 0:
			return list.Slots[i].Seq, nil
		case m.Slot != "":
			return 0, fmt.Errorf("%q is not a seq, a time or a slot of world %s; `coppice slots` lists the slots, and for a time %s", m.Slot, world, examples)
		case i >= 0:
			return 0, fmt.Errorf("%q is ambiguous, since world %s has a slot of that name; give %q or %q", m.Text, world, "slot:"+m.Text, kindOf(m.Text)+":"+m.Text)
		}
	}
	start, err := c.Read(ctx, world, &events.ReadRequest{Limit: 1})
	switch {
	case err != nil:
		return 0, err
	case m.Time != nil:
		return m.seqAtTime(ctx, c, world, start)
	case m.Seq == nil:
		return start.Seq, nil
	case *m.Seq < 1 || *m.Seq > start.Seq:
		return 0, events.Errorf(events.NotFound, "world %s has no seq %d; it runs from 1 to %d", world, *m.Seq, start.Seq)
	default:
		return *m.Seq, nil
	}
}

// LastTrimmed returns the seq through which a world's history is trimmed, or 0. start is the first page of its log.
func LastTrimmed(start *events.History) uint64 {
	if len(start.Events) == 0 {
		return start.Seq
	}
	return start.Events[0].Seq - 1
}

// seqAtTime leaves it to the service to refuse a time that is trimmed, since only that knows when the kept history
// starts. From then until the first kept event, the world was as the last trimmed one left it.
func (m Moment) seqAtTime(ctx context.Context, c *client.Client, world string, start *events.History) (uint64, error) {
	base := LastTrimmed(start)
	if base == 0 && len(start.Events) > 0 {
		if began := start.Events[0].Time.AsTime(); m.Time.Before(began) {
			return 0, events.Errorf(events.NotFound, "%s is before world %s began, at %s; give a later time",
				m.Time.Format(time.RFC3339Nano), world, clock.Format(began))
		}
	}
	request := &events.FindRequest{Filter: &events.Filter{Until: timestamppb.New(m.Time.Time)}, NewestFirst: true, Limit: 1}
	for page, err := range c.Find(ctx, world, request) {
		if refusal, ok := errors.AsType[*events.Error](err); ok { // The person gave a moment, and no filter.
			refusal.Message = strings.TrimPrefix(refusal.Message, "filter.until: ")
		}
		if err != nil {
			return 0, err
		}
		if len(page.Events) > 0 {
			return page.Events[0].Seq, nil
		}
	}
	if base > 0 {
		return base, nil
	}
	return 0, events.Errorf(events.NotFound, "world %s has no event until %s; give a later time",
		world, m.Time.Format(time.RFC3339Nano))
}
