package importer

import (
	"errors"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer/document"
	"github.com/coppice/coppice/internal/base/source"
)

// Entry is an event and the line of its file that it starts on.
type Entry struct {
	Event *events.Event
	Line  int
}

// Events reads JSON Lines, or one JSON array, of events that a shard or support may send.
func Events(file File) ([]Entry, error) {
	var entries []Entry
	err := file.parse(func(text *source.Reader) error {
		return document.Sequence(text, func(event *events.Event, at source.Position) error {
			if verb := event.Verb(); verb == "" || verb == "decide" {
				return at.Errorf("%s is written by the service itself; leave it out", event.Type())
			}
			if failure, bad := errors.AsType[*events.Error](event.Check()); bad {
				return at.Errorf("%s", failure.Message)
			}
			entries = append(entries, Entry{event, at.Line})
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return entries, nil
}
