package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/recent"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/lineage"
)

// heartbeat, in seconds, is shorter than the idle time-outs of common proxies.
const heartbeat = 15

// watch is a series of reads, sent as server-sent events whose ids are seqs: see appendID.
func (a *api) watch(w http.ResponseWriter, r *http.Request, request verbs.Request) *events.Error {
	s := &stream{api: a, ctx: r.Context(), request: request}
	var failure *events.Error
	if s.reading, failure = s.firstRead(r); failure != nil {
		return failure
	}
	text, release, failure := s.next()
	if failure != nil {
		return failure
	}
	w.Header().Set("X-Accel-Buffering", "no")
	begin(w, http.StatusOK, "text/event-stream")
	if r.Method == http.MethodHead { // Writes to it are dropped, so nothing would ever end the loop.
		release()
		return nil
	}
	s.reading.Wait = heartbeat
	for {
		err := send(w, text)
		release()
		if err != nil || s.ctx.Err() != nil {
			return nil //nolint:nilerr // The client has gone, so there is nobody to tell.
		}
		if text, release, failure = s.next(); failure != nil {
			_ = send(w, frame(nil, "failure", &events.Failure{Error: verbs.Printable(failure)})) // The stream ends either way.
			return nil
		}
	}
}

// stream is one client's watch. While it waits for that client, it holds only the text that is going out.
type stream struct {
	api     *api
	ctx     context.Context
	request verbs.Request
	reading *events.ReadRequest
	// told has the epoch and the design that the client last heard of, and is nil at first.
	told *events.History
}

func (s *stream) ask(reading *events.ReadRequest) ([]byte, *events.Error) {
	request := s.request
	request.Format = codec.Protobuf
	var err error
	if request.Body, err = reading.MarshalVT(); err != nil {
		return nil, events.Errorf(events.Invalid, "level: a name is not UTF-8")
	}
	return verbs.Ask(s.ctx, s.api.service, request)
}

func (s *stream) present() (*events.History, *events.Error) {
	answer, failure := s.ask(&events.ReadRequest{Limit: 1})
	page := new(events.History)
	_ = page.UnmarshalVT(answer) // The service has just encoded it.
	return page, failure
}

// next returns the frames of the next page, which count as outgoing until release is called.
func (s *stream) next() (text []byte, release func(), failure *events.Error) {
	answer, failure := s.ask(s.reading)
	if failure != nil {
		return nil, nil, failure
	}
	// The page is decoded and then written as JSON, which together takes about that much.
	if release = s.api.hold(len(answer) * verbs.DecodedFactor); release == nil {
		return nil, nil, verbs.NoRoom()
	}
	page := new(events.History)
	list, err := s.api.texts.OfPage(answer, page)
	if err != nil {
		release()
		return nil, nil, events.Errorf(events.Unavailable, "an event can't be given as JSON; read it in protobuf")
	}
	after := s.reading.After
	if page.Restored != nil {
		after = min(after, page.Restored.Seq-1)
	}
	text = frames(page, list, s.told, after)
	s.told = &events.History{Epoch: page.Epoch, Design: page.Design}
	s.reading.After = page.Through
	s.reading.Epoch = page.Epoch
	return text, release, nil
}

func (s *stream) firstRead(r *http.Request) (*events.ReadRequest, *events.Error) {
	query := r.URL.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if name != "after" && name != "epoch" && name != "level" && name != "shard" {
			return nil, events.Errorf(events.Invalid,
				"a watch has no parameter %.40q; it takes after, epoch, level and shard", name)
		}
	}
	reading := &events.ReadRequest{Levels: query["level"], Shard: query.Get("shard")}
	after := query.Get("after")
	epoch := cmp.Or(query.Get("epoch"), "0")
	if id := r.Header.Get("Last-Event-ID"); id != "" {
		after, epoch, _ = strings.Cut(id, "@")
		epoch = cmp.Or(epoch, "1") // An id without one is from before any restore.
	}
	if after == "" {
		now, failure := s.present()
		reading.After = now.Seq
		reading.Epoch = now.Epoch
		return reading, failure
	}
	var err error
	if reading.Epoch, err = strconv.ParseUint(epoch, 10, 64); err != nil {
		return nil, events.Errorf(events.Invalid,
			"epoch, or Last-Event-ID: %.40q is not an epoch; give that of the state that you loaded", epoch)
	}
	if reading.After, err = strconv.ParseUint(after, 10, 64); err != nil {
		return nil, events.Errorf(events.Invalid, "after, or Last-Event-ID: %.40q is not a seq; give that of the state that you loaded", after)
	}
	return reading, nil
}

// frames tells a page's events, after the world's epoch and design if those are news. It ends with
// how far the page looked, which is a heartbeat too, and spares a resumed watch the other levels' events.
func frames(page *events.History, list []*recent.Text, told *events.History, after uint64) (text []byte) {
	if told == nil || page.Epoch != told.Epoch || page.Design != told.Design {
		world := &events.History{Seq: page.Seq, Epoch: page.Epoch, Design: page.Design, Restored: page.Restored}
		text = frame(appendID(text, after, page.Epoch), "world", world)
	}
	for _, event := range list { // Events have no name, since that is what a client gets by default.
		text = appendData(appendID(text, event.Seq, page.Epoch), event.JSON)
	}
	if len(list) == 0 || list[len(list)-1].Seq < page.Through {
		text = append(appendID(text, page.Through, page.Epoch), '\n')
	}
	return text
}

// appendID gives the seq alone until a restore has made that ambiguous, and from then on the epoch too.
func appendID(text []byte, seq, epoch uint64) []byte {
	text = strconv.AppendUint(append(text, "id: "...), seq, 10)
	if lineage.FollowsRestore(epoch) {
		text = strconv.AppendUint(append(text, '@'), epoch, 10)
	}
	return append(text, '\n')
}

func frame(text []byte, name string, m codec.Message) []byte {
	data, _ := codec.JSON.Marshal(m) // What the service has sent is valid.
	return appendData(fmt.Appendf(text, "event: %s\n", name), data)
}

// appendData ends a frame with some JSON, which is on one line.
func appendData(text, data []byte) []byte {
	text = append(text, "data: "...)
	text = append(text, data...)
	return append(text, "\n\n"...)
}

func send(w http.ResponseWriter, text []byte) error {
	allowForWriting(w)
	if _, err := w.Write(text); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}
