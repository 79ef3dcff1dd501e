package scenario

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
)

func (r *run) listShards(t *testing.T) []*events.ShardInfo {
	list, err := r.client.Shards(t.Context(), worldName)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func (r *run) shards(t *testing.T) string {
	list := r.listShards(t)
	for _, info := range list {
		info.LastHeard = nil
	}
	return cmp.Or(lines(list), "none")
}

func (r *run) renew(t *testing.T, d *datadriven.TestData) string {
	var renewed events.Renewed
	refusal := r.ask(t, d, new(events.RenewRequest), &renewed)
	return cmp.Or(refusal, fmt.Sprintf("lease: %g\n", renewed.Lease)) + lines(r.news(t, r.seq))
}

// expire sends what the service does when it has not heard from a shard for its lease.
func (r *run) expire(t *testing.T, d *datadriven.TestData) string {
	expiry := &events.LeaseExpired{Shard: argument(t, d, "shard", "eu-1")}
	for _, info := range r.listShards(t) {
		if info.Shard == expiry.Shard {
			expiry.Began = info.LeaseBegan
		}
	}
	d.MaybeScanArgs(t, "began", &expiry.Began)
	var now events.History
	out := r.call(t, "read", &events.ReadRequest{Limit: 1}, &now)
	decision := &events.Decision{Epoch: now.Epoch, Design: now.Design}
	decision.Events = append(decision.Events, kinds.LeaseExpired.New(expiry))
	out += r.call(t, "decide", decision, new(events.Receipt))
	return out + lines(r.news(t, now.Seq))
}

func (r *run) read(t *testing.T, d *datadriven.TestData) string {
	request := &events.ReadRequest{}
	if err := parse(d.Input, request); err != nil {
		d.Fatalf(t, "%v", err)
	}
	request.Limit = 1
	var out strings.Builder
	for {
		var page events.History
		out.WriteString(r.call(t, "read", request, &page))
		for _, fact := range page.Events {
			text := strings.TrimSpace(fmt.Sprintf("%d %s %s", fact.Seq, fact.Type(), fact.Level))
			if fact.ChangesOnly != nil {
				text += fmt.Sprint(", changes only ", fact.ChangesOnly.Levels)
			}
			fmt.Fprintln(&out, text)
		}
		if page.Through == page.Seq {
			return out.String()
		}
		request.After = page.Through
	}
}
