package console

import (
	"net/http"
	"strconv"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
)

// worldHead is how far a world's log has come.
type worldHead struct {
	Seq   uint64 `json:"seq"`
	Epoch uint64 `json:"epoch"`
	// Stamp tells the event at Seq from one that another history has there. It is empty if that is trimmed.
	Stamp string `json:"stamp"`
	// Design is the manifest's hash, and Repaired the seq of the latest repair.
	Design   string `json:"design"`
	Repaired uint64 `json:"repaired"`
	// Replaced is set if the log lacks the event that the page had heard of, as after a restore, a trim of all, or
	// in a world that was made again. Nothing that the page knows by seq holds then.
	Replaced bool `json:"replaced"`
}

// head takes the seq and the stamp of its last answer, if there was one.
func (c *console) head(r *http.Request) (reply, error) {
	known, err := seqParameter(r, "seq")
	if err != nil {
		return reply{}, err
	}
	latest := new(events.History)
	if err := c.call(r, "read", &events.ReadRequest{Limit: 1}, latest); err != nil {
		return reply{}, err
	}
	head := worldHead{Seq: latest.Seq, Epoch: latest.Epoch, Design: latest.Design}
	if head.Stamp, err = c.stampAt(r, head.Seq); err != nil {
		return reply{}, err
	}
	if head.Replaced, err = c.lacks(r, head, known); err != nil {
		return reply{}, err
	}
	for event, err := range c.newest(r, &events.FindRequest{Filter: allRepairs(), Through: head.Seq, Limit: 1}) {
		if err != nil {
			return reply{}, err
		}
		head.Repaired = event.Seq
		break
	}
	return jsonReply(head)
}

// lacks reports whether a log with this head has lost the known seq, or has another event than the stamp's there.
func (c *console) lacks(r *http.Request, head worldHead, known uint64) (bool, error) {
	switch heard := r.URL.Query().Get("stamp"); {
	case known > head.Seq:
		return true, nil
	case heard == "":
		return false, nil
	case known == head.Seq:
		return head.Stamp != heard, nil
	default:
		stamp, err := c.stampAt(r, known)
		return stamp != heard, err
	}
}

func (c *console) stampAt(r *http.Request, seq uint64) (string, error) {
	page := new(events.History)
	err := c.call(r, "read", &events.ReadRequest{After: max(seq, 1) - 1, Limit: 1}, page)
	switch {
	case client.HasCode(err, events.TooOld):
		return "", nil
	case err != nil || len(page.Events) == 0 || page.Events[0].Seq != seq:
		return "", err
	default:
		return strconv.FormatInt(page.Events[0].Time.AsTime().UnixMicro(), 10) + page.Events[0].BatchId, nil
	}
}
