package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/wire/stored"
)

const (
	// mostSkipped keeps a preview readable, and a slip of the finger small.
	mostSkipped = 1000
	// holdPatience leaves the time to start nodes that have died.
	holdPatience = 2 * time.Minute
)

// Span is the messages From to Through of a partition's stream.
type Span struct {
	Partition     int
	From, Through uint64
}

// Content is one entry of a message, for an operator to read.
type Content struct {
	Message uint64 `json:"message"`
	World   string `json:"world,omitempty"`
	What    string `json:"what"`
}

// PreviewSkip checks that the stream has a span, and says what it holds.
func (o *Operator) PreviewSkip(ctx context.Context, span Span) ([]Content, error) {
	if span.Partition < 0 || span.Partition >= o.partitions {
		return nil, fmt.Errorf("there is no partition %d; the cluster's are 0 to %d", span.Partition, o.partitions-1)
	}
	if span.Through < span.From || span.Through-span.From >= mostSkipped {
		return nil, fmt.Errorf("--through is %d; give %d to %d", span.Through, span.From, span.From+mostSkipped-1)
	}
	stream, err := o.js.Stream(ctx, streamName(span.Partition))
	if err != nil {
		return nil, streamFailure(err)
	}
	if state := stream.CachedInfo().State; span.From < max(state.FirstSeq, 1) || span.Through > state.LastSeq {
		return nil, fmt.Errorf("partition %d has the messages %d to %d; name some of those",
			span.Partition, state.FirstSeq, state.LastSeq)
	}
	var contents []Content
	for seq := span.From; seq <= span.Through; seq++ {
		m, err := stream.GetMsg(ctx, seq)
		if err != nil {
			return nil, streamFailure(err)
		}
		contents = append(contents, contentsOf(message{seq: seq, data: m.Data})...)
	}
	return contents, nil
}

func contentsOf(m message) (contents []Content) {
	proposal, err := decodeProposal(m.data)
	if err != nil || len(proposal.Entries) == 0 {
		return []Content{{Message: m.seq, What: "no write"}}
	}
	for _, entry := range proposal.Entries {
		proposed, _ := decodeEntry(entry) // A malformed one is described as such.
		contents = append(contents, Content{Message: m.seq, World: proposed.GetWorld(), What: describe(proposed)})
	}
	return contents
}

func describe(proposed *stored.Proposed) string {
	batch := proposed.GetBatch()
	switch {
	case batch != nil:
		return fmt.Sprintf("batch %.26q from %.64q, events: %d", batch.Id, batch.Shard, len(batch.Events))
	case proposed.GetDecision() != nil:
		return "a compactor's decision"
	case proposed.GetUpkeep() != nil:
		return "upkeep"
	case proposed.GetJoined() != nil:
		return "a large write, in pages"
	case proposed.GetBlobKind() != 0:
		return "staged data"
	default:
		return "a malformed entry"
	}
}

// Skip has every follower pass over a span that PreviewSkip has accepted. It tells waiting which nodes it waits for.
//
// The followers' logs stay alike only if none has applied what the others pass over. Their reports don't show that: a
// node may die before it reports, or succeed at its next try, or have committed a part of the span. So Skip first
// holds them all at the first message, and goes by the cursors that they report from there. Entries that any follower
// has committed are kept for all.
func (o *Operator) Skip(ctx context.Context, span Span, waiting func(nodes []string)) error {
	held := hold{Message: span.From, Token: rand.Text()}
	err := o.changeOrders(ctx, span.Partition, func(orders *orders) { orders.Hold = held })
	if err != nil {
		return err
	}
	cursors, refusal := o.awaitHold(ctx, span.Partition, held, waiting)
	// The hold must go even after an interrupt.
	err = o.changeOrders(context.WithoutCancel(ctx), span.Partition, func(orders *orders) {
		if refusal == nil && orders.Hold != held {
			refusal = errors.New("another `coppice cluster skip` has run meanwhile; see `coppice cluster`")
		}
		if refusal == nil {
			orders.Skips = append(orders.Skips, skipOf(span, cursors))
		}
		if orders.Hold == held {
			orders.Hold = hold{}
		}
	})
	return errors.Join(refusal, err)
}

// skipOf returns the order that passes over all of a span which none of some cursors has applied.
func skipOf(span Span, cursors []*stored.Cursor) skip {
	order := skip{From: span.From, Through: span.Through}
	var furthest *stored.Cursor
	for _, c := range cursors {
		if nextPlace(c).compare(order.Reached) > 0 {
			furthest = c
			order.Reached = nextPlace(c)
		}
	}
	for _, d := range furthest.GetDeferred() {
		at := placeOf(d)
		isKept := slices.ContainsFunc(cursors, func(c *stored.Cursor) bool { return hasApplied(c, at) })
		if order.spans(at.Message) && !isKept {
			order.Deferred = append(order.Deferred, at)
		}
	}
	return order
}

// awaitHold waits until all followers have stopped at a hold, and returns their cursors.
func (o *Operator) awaitHold(
	ctx context.Context, partition int, held hold, waiting func([]string),
) ([]*stored.Cursor, error) {
	deadline := time.Now().Add(holdPatience)
	var told []string
	for clock.Pause(ctx, reportEvery) {
		all, err := o.readReports(ctx, o.js)
		if err != nil {
			return nil, streamFailure(err)
		}
		var cursors []*stored.Cursor
		var missing []string
		for _, node := range slices.Sorted(maps.Keys(all[partition])) {
			report := all[partition][node]
			if settledOf(report.Follower.Applied, report.FirstDeferred) >= held.Message {
				return nil, fmt.Errorf("node %s has applied message %d, so no node may skip it; "+
					"delete the partition's folder on those that can't, and they copy it", node, held.Message)
			}
			if report.Hold == held.Token {
				cursors = append(cursors, report.Held)
			} else {
				missing = append(missing, node)
			}
		}
		if len(missing) == 0 {
			return cursors, nil
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("nothing was skipped, since %s did not come to message %d; "+
				"start or retire each, and check the number", strings.Join(missing, " and "), held.Message)
		}
		if !slices.Equal(missing, told) {
			told = missing
			waiting(missing)
		}
	}
	return nil, context.Cause(ctx)
}

func (o *Operator) changeOrders(ctx context.Context, partition int, change func(*orders)) error {
	stream, err := o.js.Stream(ctx, streamName(partition))
	if err != nil {
		return streamFailure(err)
	}
	config := stream.CachedInfo().Config
	orders, err := ordersOf(config)
	if err != nil {
		return err
	}
	change(&orders)
	text, err := json.Marshal(orders)
	if err != nil {
		return err
	}
	return o.setMetadata(ctx, config, ordersKey, string(text))
}

func (o *Operator) setMetadata(ctx context.Context, config jetstream.StreamConfig, key, value string) error {
	metadata := map[string]string{}
	maps.Copy(metadata, config.Metadata)
	metadata[key] = value
	config.Metadata = metadata
	_, err := o.js.UpdateStream(ctx, config)
	if err != nil {
		return streamFailure(err)
	}
	return nil
}
