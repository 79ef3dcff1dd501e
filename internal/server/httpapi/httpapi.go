// Package httpapi carries the protocol's verbs over HTTP.
package httpapi

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/budget"
	"github.com/coppice/coppice/internal/query/recent"
	"github.com/coppice/coppice/internal/server/access"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/tracing"
)

const (
	// SlowClient is how long a client may take to send a request, or to take an answer.
	SlowClient = 10 * time.Second
	// maxArrivingBytes bounds the bodies that are being read, which the service can't count yet.
	maxArrivingBytes = 64 << 20
	// smallAnswer is no more than a connection's own buffers take, so it goes out however many clients are slow.
	smallAnswer = 4 << 10
)

// Options say whom the API answers.
type Options struct {
	// HasUsers says that a request must have one, which [access.Guard.Identify] finds.
	HasUsers bool
	Hosts    access.Hosts
	// Loopback says that only this machine can connect, and so that any other Host is a browser led astray.
	Loopback bool
	// Outgoing bounds the answers that wait for their clients to take them.
	Outgoing *budget.Budget
}

type api struct {
	Options
	service  verbs.Answerer
	arriving *semaphore.Weighted
	// texts holds the events that watches have lately been sent.
	texts recent.Texts
}

// New returns the routes under /v1/.
func New(s verbs.Answerer, options Options) http.Handler {
	a := &api{Options: options, service: s, arriving: semaphore.NewWeighted(maxArrivingBytes)}
	routes := http.NewServeMux()
	routes.Handle("POST /v1/worlds/{world}/{verb}", a.guarded(a.verb))
	routes.Handle("GET /v1/worlds/{world}/watch", a.guarded(a.watch))
	routes.HandleFunc("GET /v1/openapi.json", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, codec.JSON, Description()) })
	routes.HandleFunc("/v1/worlds/{world}/{verb}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Allow", http.MethodPost)
		replyFailure(w, r, http.StatusMethodNotAllowed, events.Errorf(events.Invalid, "a verb takes POST, not %s", r.Method))
	})
	routes.HandleFunc("/v1/", func(w http.ResponseWriter, r *http.Request) {
		refuse(w, r, events.Errorf(events.NotFound, "there is no such route; POST to /v1/worlds/WORLD/VERB, and see /v1/openapi.json"))
	})
	return routes
}

// route returns a failure only if it has written nothing.
type route func(http.ResponseWriter, *http.Request, verbs.Request) *events.Error

func (a *api) guarded(next route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := verbs.Request{
			World: r.PathValue("world"), Verb: cmp.Or(r.PathValue("verb"), "read"), Format: formatOf(r), // A watch is a read.
			Trace: tracing.Context{Parent: r.Header.Get(tracing.ParentHeader), State: r.Header.Get(tracing.StateHeader)},
			User:  access.NameOf(r),
		}
		failure := access.CheckSameOrigin(r)
		switch {
		case failure != nil:
		case !a.HasUsers:
			if a.Loopback || r.Header.Get("Origin") != "" {
				failure = a.Hosts.Check(r)
			}
		case access.UserOf(r) == nil:
			w.Header().Set("WWW-Authenticate", "Bearer")
			replyFailure(w, r, http.StatusUnauthorized, events.Errorf(events.Forbidden, "send a user's secret in the header Authorization: Bearer SECRET"))
			return
		case !access.UserOf(r).May(request.World, request.Verb):
			failure = events.Errorf(events.Forbidden, "this user may not send %.40q to %.80q; use one whose role has that verb and world", request.Verb, request.World)
		}
		if failure == nil {
			failure = next(w, r, request)
		}
		if failure != nil {
			refuse(w, r, failure)
		}
	})
}

func formatOf(r *http.Request) codec.Format { return codec.FormatOf(r.Header.Get("Content-Type")) }

func (a *api) verb(w http.ResponseWriter, r *http.Request, request verbs.Request) (failure *events.Error) {
	if request.Body, failure = a.readBody(w, r); failure != nil {
		return failure
	}
	answer, failure := verbs.Ask(r.Context(), a.service, request)
	if failure != nil {
		return failure
	}
	release := a.hold(len(answer))
	if release == nil {
		return verbs.NoRoom()
	}
	defer release()
	reply(w, http.StatusOK, request.Format, answer)
	return nil
}

// hold counts some bytes of an answer until release is called, or returns nil if there is no room for them.
func (a *api) hold(bytes int) (release func()) {
	if bytes <= smallAnswer {
		return func() {}
	}
	return a.Outgoing.TryReserve(int64(bytes))
}

func (a *api) readBody(w http.ResponseWriter, r *http.Request) ([]byte, *events.Error) {
	tooLarge := events.Errorf(events.TooLarge, "the request is too large; send at most %d bytes, in several batches", events.MaxBatchBytes)
	size := r.ContentLength
	switch encoding := cmp.Or(r.Header.Get("Content-Encoding"), "identity"); {
	case encoding != "identity":
		return nil, events.Errorf(events.Invalid, "the body has the Content-Encoding %.40q; send it uncompressed", encoding)
	case size > events.MaxBatchBytes:
		return nil, tooLarge
	case size < 0:
		size = events.MaxBatchBytes
	}
	if !a.arriving.TryAcquire(size) {
		return nil, events.Errorf(events.Overloaded, "the service is reading as many requests as it may; wait a moment and send this one again")
	}
	defer a.arriving.Release(size)
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, events.MaxBatchBytes))
	switch _, exceeded := errors.AsType[*http.MaxBytesError](err); {
	case exceeded:
		return nil, tooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, events.Errorf(events.Unavailable, "the body did not arrive within %v; send the request again", SlowClient)
	case err != nil:
		return nil, events.Errorf(events.Unavailable, "the body broke off; send the request again")
	}
	return body, nil
}

func refuse(w http.ResponseWriter, r *http.Request, failure *events.Error) {
	replyFailure(w, r, verbs.Status(failure), failure)
}

func replyFailure(w http.ResponseWriter, r *http.Request, status int, failure *events.Error) {
	if failure.GetRetryable() {
		w.Header().Set("Retry-After", "1")
	}
	body, _ := formatOf(r).Marshal(&events.Failure{Error: verbs.Printable(failure)}) // Printable leaves only valid text.
	reply(w, status, formatOf(r), body)
}

func reply(w http.ResponseWriter, status int, format codec.Format, body []byte) {
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	begin(w, status, string(format))
	_, _ = w.Write(body) // A client that has gone will ask again.
}

func begin(w http.ResponseWriter, status int, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	allowForWriting(w)
	w.WriteHeader(status)
}

func allowForWriting(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(SlowClient)) // If the connection is gone, the write says so.
}
