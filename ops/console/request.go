package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"
	"mime"
	"net/http"
	"strconv"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
)

// readBody takes only JSON, which no other site's form can send.
func readBody(r *http.Request) ([]byte, error) {
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType != string(codec.JSON) {
		return nil, events.Errorf(events.Invalid, "the body is not marked as JSON; send it with Content-Type: %s", codec.JSON)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, events.MaxBatchBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, events.Errorf(events.TooLarge, "the body is too large; send at most %d bytes", events.MaxBatchBytes)
	} else if err != nil {
		return nil, events.Errorf(events.Invalid, "the body broke off; send it again")
	}
	return body, nil
}

func readMessage(r *http.Request, message codec.Message) error {
	body, err := readBody(r)
	if err != nil {
		return err
	}
	return codec.JSON.Unmarshal(body, message)
}

// readJSON is for a body that only the console knows.
func readJSON[T any](r *http.Request, value *T) error {
	body, err := readBody(r)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(value); err != nil {
		return events.Errorf(events.Invalid, "the body is not what this page sends (%v); reload the page", err)
	}
	return nil
}

// worldAt returns the request's world at its seq, and as it is. Without a seq they are the same.
func (c *console) worldAt(r *http.Request) (then, today *world.World, err error) {
	name := r.PathValue("world")
	seq, err := seqParameter(r, "seq")
	if err = cmp.Or(err, events.CheckWorld(name)); err != nil {
		return nil, nil, err
	}
	if today, err = c.service.World(name, 0); err != nil || seq == 0 || seq == today.Seq {
		return today, today, err
	}
	then, err = c.service.World(name, seq)
	return then, today, err
}

// seqParameter returns 0 if the request has none.
func seqParameter(r *http.Request, name string) (uint64, error) {
	text := r.URL.Query().Get(name)
	seq, err := strconv.ParseUint(text, 10, 64)
	if text != "" && (err != nil || seq == 0) {
		return 0, events.Errorf(events.Invalid, "%s: %.40q is not a position in the log; they count from 1", name, text)
	}
	return seq, nil
}

func pageParameter(r *http.Request) (int, error) {
	text := cmp.Or(r.URL.Query().Get("page"), "1")
	page, err := strconv.Atoi(text)
	if err != nil || page < 1 {
		return 0, events.Errorf(events.Invalid, "page: %.40q is not a page; they count from 1", text)
	}
	return page, nil
}

func numberParameter(r *http.Request, name string) (float64, error) {
	text := r.URL.Query().Get(name)
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, events.Errorf(events.Invalid, "%s: %.40q is not a number; give centimetres", name, text)
	}
	return value, nil
}

func timeParameter(r *http.Request, name string, otherwise time.Time) (time.Time, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return otherwise, nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return at, events.Errorf(events.Invalid, "%s: %.40q is not a time; write it like 2026-03-01T14:00:00Z", name, text)
	}
	return at, nil
}
