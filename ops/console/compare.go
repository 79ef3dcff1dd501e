package console

import (
	"net/http"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/query/inspect"
)

type comparison struct {
	OnlyA asJSON[*events.State] `json:"only_a"`
	OnlyB asJSON[*events.State] `json:"only_b"`
}

// compare answers with the records in which the slots a and b differ. An empty name stands for the present.
func (c *console) compare(r *http.Request) (reply, error) {
	a, err := c.wholeState(r, r.URL.Query().Get("a"))
	if err != nil {
		return reply{}, err
	}
	b, err := c.wholeState(r, r.URL.Query().Get("b"))
	if err != nil {
		return reply{}, err
	}
	difference, err := inspect.Diff(a, b)
	if err != nil {
		return reply{}, err
	}
	return jsonReply(comparison{asJSON[*events.State]{difference.OnlyA}, asJSON[*events.State]{difference.OnlyB}})
}

func (c *console) wholeState(r *http.Request, slot string) (*events.State, error) {
	return client.WholeState(&events.StateRequest{Slot: slot}, func(request *events.StateRequest, page *events.State) error {
		return c.call(r, "state", request, page)
	})
}
