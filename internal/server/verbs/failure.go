package verbs

import (
	"net/http"
	"strings"
	"unicode"

	"github.com/coppice/coppice/events"
)

// Status returns the HTTP status of a failure. NATS carries it in a header.
func Status(failure *events.Error) int {
	switch failure.Code {
	case events.Invalid:
		return http.StatusBadRequest
	case events.TooLarge:
		return http.StatusRequestEntityTooLarge
	case events.NotFound:
		return http.StatusNotFound
	case events.IdReused, events.StaleEpoch, events.StaleSession, events.DesignMismatch, events.Conflict:
		return http.StatusConflict
	case events.TooOld:
		return http.StatusGone
	case events.Forbidden:
		return http.StatusForbidden
	case events.Overloaded:
		return http.StatusTooManyRequests
	default:
		return http.StatusServiceUnavailable
	}
}

// TooLarge is the failure of a request past the limit.
func TooLarge(r Request) *events.Error {
	return events.Errorf(events.TooLarge, "the request has %d bytes; send at most %d, in several batches", len(r.Body), events.MaxBatchBytes)
}

// Printable returns a failure whose message, which may quote the request, is safe in a header.
func Printable(failure *events.Error) *events.Error {
	safe := events.Errorf(failure.Code, "%.2000s", strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, failure.Message))
	safe.Index = failure.Index
	safe.Issue = failure.Issue
	return safe
}
