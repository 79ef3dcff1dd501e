package httpapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/wire/codec"
)

// heartbeat, in seconds, is shorter than the idle time-outs of common proxies.
const heartbeat = 15

// watch is a series of reads, sent as server-sent events whose ids are seqs.
func (a *api) watch(w http.ResponseWriter, r *http.Request, request verbs.Request) *events.Error {
	ask := func(in *events.ReadRequest) (*events.History, *events.Error) {
		page := new(events.History)
		err := verbs.Call(r.Context(), a.service, request, in, page)
		if failure, ok := errors.AsType[*events.Error](err); ok || err == nil {
			return page, failure
		}
		return nil, events.Errorf(events.Invalid, "level: a name is not UTF-8")
	}
	reading, failure := watchRequest(r, ask)
	if failure != nil {
		return failure
	}
	page, failure := ask(reading)
	if failure != nil {
		return failure
	}
	w.Header().Set("X-Accel-Buffering", "no")
	begin(w, http.StatusOK, "text/event-stream")
	var told *events.History
	for reading.Wait = heartbeat; send(w, frames(page, told, reading.After)) == nil && r.Context().Err() == nil; {
		told, reading.After = page, page.Through
		if page, failure = ask(reading); failure != nil {
			_ = send(w, frame(nil, "failure", &events.Failure{Error: verbs.Printable(failure)})) // The stream ends either way.
			break
		}
	}
	return nil
}

func watchRequest(r *http.Request, ask func(*events.ReadRequest) (*events.History, *events.Error)) (*events.ReadRequest, *events.Error) {
	query := r.URL.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if name != "after" && name != "level" {
			return nil, events.Errorf(events.Invalid, "a watch has no parameter %.40q; it takes after and level", name)
		}
	}
	reading := &events.ReadRequest{Levels: query["level"]}
	after := cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("after"))
	if after == "" {
		now, failure := ask(&events.ReadRequest{Limit: 1})
		reading.After = now.GetSeq()
		return reading, failure
	}
	var err error
	if reading.After, err = strconv.ParseUint(after, 10, 64); err != nil {
		return nil, events.Errorf(events.Invalid, "after, or Last-Event-ID: %.40q is not a seq; give that of the state that you loaded", after)
	}
	return reading, nil
}

// frames tells a page's events, after the world's epoch and design if those are news. It ends with
// how far the page looked, which is a heartbeat too, and spares a resumed watch the other levels' events.
func frames(page, told *events.History, after uint64) (text []byte) {
	if told == nil || page.Epoch != told.Epoch || page.Design != told.Design {
		text = frame(fmt.Appendf(text, "id: %d\n", after), "world", &events.History{Seq: page.Seq, Epoch: page.Epoch, Design: page.Design})
	}
	for _, event := range page.Events {
		text = frame(fmt.Appendf(text, "id: %d\n", event.Seq), "", event)
	}
	if len(page.Events) == 0 || page.Events[len(page.Events)-1].Seq < page.Through {
		text = fmt.Appendf(text, "id: %d\n\n", page.Through)
	}
	return text
}

// frame leaves events without a name, since that is what a client gets by default.
func frame(text []byte, name string, m codec.Message) []byte {
	if name != "" {
		text = fmt.Appendf(text, "event: %s\n", name)
	}
	data, _ := codec.JSON.Marshal(m) // What the service has sent is valid, and JSON keeps it on one line.
	return fmt.Appendf(text, "data: %s\n\n", data)
}

func send(w http.ResponseWriter, text []byte) error {
	allowForWriting(w)
	if _, err := w.Write(text); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}
