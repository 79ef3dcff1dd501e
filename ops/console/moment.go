package console

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/coppice/coppice/internal/client/typed"
)

// resolvedMoment is one that was typed.
type resolvedMoment struct {
	Seq uint64 `json:"seq"`
	// Text names it in a form that means the same later, and to everyone.
	Text string `json:"text"`
	slot string
}

// moment reads a seq, a time or a slot.
func (c *console) moment(r *http.Request) (reply, error) {
	moment, err := c.resolve(r, r.URL.Query().Get("text"), r.URL.Query().Get("zone"))
	if err != nil {
		return reply{}, err
	}
	return jsonReply(moment)
}

// resolve takes a moment as the commands do, and a seq as the page shows one.
func (c *console) resolve(r *http.Request, text, zone string) (moment resolvedMoment, err error) {
	now, err := nowIn(zone)
	if err != nil {
		return moment, asRefusal(err)
	}
	text = strings.TrimSpace(text)
	if shown := shownSeq.FindStringSubmatch(text); shown != nil {
		text = "seq:" + strings.ReplaceAll(shown[1], ",", "")
	}
	parsed, err := typed.ParseMoment(text, now)
	if err != nil {
		return moment, asRefusal(err)
	}
	if moment.Seq, err = parsed.Resolve(r.Context(), c.clientFor(r), r.PathValue("world")); err != nil {
		return moment, asRefusal(err)
	}
	moment.Text = strconv.FormatUint(moment.Seq, 10)
	if moment.slot = parsed.Slot; moment.slot != "" {
		moment.Text = "slot:" + moment.slot
	}
	return moment, nil
}
