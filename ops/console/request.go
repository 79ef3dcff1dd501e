package console

import (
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

// worldAt returns the request's world at its seq or, without one, as it is.
func (c *console) worldAt(r *http.Request) (*world.World, error) {
	name, seq := r.PathValue("world"), uint64(0)
	if err := events.CheckWorld(name); err != nil {
		return nil, err
	}
	if text := r.URL.Query().Get("seq"); text != "" {
		var err error
		if seq, err = strconv.ParseUint(text, 10, 64); err != nil || seq == 0 {
			return nil, events.Errorf(events.Invalid, "seq: %.40q is not a position in the log; they count from 1", text)
		}
	}
	return c.service.World(name, seq)
}

// levelAt returns the request's level in the world that worldAt gives.
func (c *console) levelAt(r *http.Request) (*shownLevel, error) {
	name := r.URL.Query().Get("level")
	if err := events.CheckName("level", name); err != nil {
		return nil, err
	}
	w, err := c.worldAt(r)
	if err != nil {
		return nil, err
	}
	designed, err := w.Manifest.Level(name)
	return &shownLevel{name: name, world: w, design: designed, library: c.service.Designs()}, err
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
