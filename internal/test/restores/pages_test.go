package restores

import (
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/codec"
)

func TestNoPageGoesOnInAnotherHistory(t *testing.T) {
	eachWay(t, func(t *testing.T, restore func(*rig, string)) {
		r := start(t, ingest.Options{})
		r.design, r.keys = servicetest.Forest(2, 2, 32_000)
		servicetest.Push(t, r.Client, valley, r.design)
		for range 32 {
			r.fell(valley, 1000)
		}
		next := func(verb, page string) (string, error) {
			var request codec.Message
			var reply interface {
				codec.Message
				GetNext() string
			}
			switch verb {
			case "state":
				request, reply = &events.StateRequest{Page: page}, new(events.State)
			case "state_rows":
				request, reply = &events.StateRowsRequest{Page: page}, new(events.StateRowPage)
			case "rows":
				request, reply = &events.RowsRequest{Page: page}, new(events.RowPage)
			case "find":
				request, reply = &events.FindRequest{Page: page}, new(events.Found)
			}
			err := r.Client.Call(t.Context(), valley, verb, request, reply)
			return reply.GetNext(), err
		}
		before := map[string]string{}
		for _, verb := range []string{"state", "state_rows", "rows", "find"} {
			page, err := next(verb, "")
			if err != nil || page == "" {
				t.Fatalf("%s has no second page: %v", verb, err)
			}
			before[verb] = page
		}

		restore(r, r.backup())
		for verb, page := range before {
			if _, err := next(verb, page); !client.HasCode(err, events.StaleEpoch) {
				t.Errorf("a page of %s from before the restore gets %v", verb, err)
			}
			page, err := next(verb, "")
			must(t, err)
			_, err = next(verb, page)
			must(t, err)
		}
	})
}
