package console

import (
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/wire/codec"
)

// slowBrowser allows for a design of a million instances on a poor line.
const slowBrowser = 2 * time.Minute

// endpoint answers one route of the API. An *events.Error is shown to the user.
type endpoint func(*http.Request) (reply, error)

type reply struct {
	contentType string
	body        []byte
	// immutable is set where the address holds the hash of the content.
	immutable bool
}

func jsonReply[T any](value T) (reply, error) {
	body, err := json.Marshal(value)
	return reply{contentType: string(codec.JSON), body: body}, err
}

// asJSON lets a message of the schema stand in a struct for encoding/json.
type asJSON[M codec.Message] struct{ message M }

func (j asJSON[M]) MarshalJSON() ([]byte, error) { return codec.JSON.Marshal(j.message) }

func (c *console) serve(e endpoint) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, err := e(r)
		if err == nil {
			answer.write(w, http.StatusOK)
			return
		}
		failure, ok := err.(*events.Error) //nolint:errorlint // One that is wrapped is about stored data, not the request.
		if !ok {
			if r.Context().Err() == nil {
				c.log.Error("the console cannot answer", "route", r.Pattern, "cause", err)
			}
			failure = events.Errorf(events.Unavailable, "the console could not finish the request; try again, and see the service's log if this goes on")
		}
		refuse(w, failure)
	})
}

// asRefusal is for what was typed, whose faults the user is to see. It returns nil for nil.
func asRefusal(err error) error {
	if _, isRefusal := errors.AsType[*events.Error](err); isRefusal || err == nil {
		return err
	}
	return events.Errorf(events.Invalid, "%v", err)
}

func messageOf(err error) string {
	if refusal, isRefusal := errors.AsType[*events.Error](err); isRefusal {
		return refusal.Message
	}
	return err.Error()
}

func refuse(w http.ResponseWriter, failure *events.Error) {
	body, _ := codec.JSON.Marshal(&events.Failure{Error: verbs.Printable(failure)}) // Printable leaves only valid text.
	reply{contentType: string(codec.JSON), body: body}.write(w, verbs.Status(failure))
}

func (r reply) write(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", r.contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	if r.immutable {
		w.Header().Set("Cache-Control", "private, max-age=86400, immutable")
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(slowBrowser)) // If the connection is gone, the write says so.
	w.WriteHeader(status)
	_, _ = w.Write(r.body) // A browser that has gone needs no answer.
}
