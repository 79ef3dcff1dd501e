package console

import (
	"net/http"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/statediff"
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
	difference, err := statediff.Between(a, b)
	if err != nil {
		return reply{}, err
	}
	return jsonReply(comparison{asJSON[*events.State]{difference.OnlyA}, asJSON[*events.State]{difference.OnlyB}})
}

func (c *console) wholeState(r *http.Request, slot string) (*events.State, error) {
	whole := new(events.State)
	for {
		page := new(events.State)
		if err := c.call(r, "state", &events.StateRequest{Slot: slot, Page: whole.Next}, page); err != nil {
			return nil, err
		}
		whole.Next = ""
		if proto.Merge(whole, page); whole.Next == "" {
			break
		}
	}
	// A page may end within a level or a component, which the next one names again.
	whole.Levels = mergeRuns(whole.Levels, func(l *events.LevelState) string { return l.Level })
	for _, level := range whole.Levels {
		level.Components = mergeRuns(level.Components, func(c *events.ComponentState) [3]string { return [3]string{c.Actor, c.Component, c.Mesh} })
	}
	return whole, nil
}

func mergeRuns[M proto.Message, Name comparable](list []M, nameOf func(M) Name) []M {
	var merged []M
	for _, item := range list {
		if last := len(merged) - 1; last >= 0 && nameOf(merged[last]) == nameOf(item) {
			proto.Merge(merged[last], item)
		} else {
			merged = append(merged, item)
		}
	}
	return merged
}
