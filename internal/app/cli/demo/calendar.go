package demo

import (
	"os"
	"sync/atomic"
	"time"

	"github.com/coppice/coppice/internal/base/clock"
)

// storyLength is how long ago the story begins. Its chapters let a little less than that pass.
const storyLength = 3*24*time.Hour + 2*time.Hour

// calendar is the service's clock. It begins in the past and catches up as the story goes, so that the console's
// timeline shows days of play, and not a second.
type calendar struct {
	start time.Duration
	// passed is a time.Duration.
	passed atomic.Int64
}

// calendarFor begins in the present for a folder that has been used, since a log's times never run back.
func calendarFor(data string) *calendar {
	if files, _ := os.ReadDir(data); len(files) > 0 { // The service says what is wrong with a folder.
		return new(calendar)
	}
	return &calendar{start: storyLength}
}

// read is a [clock.Source].
func (c *calendar) read() (wall time.Time, running time.Duration) {
	wall, running = clock.Machine()
	passed := min(time.Duration(c.passed.Load()), c.start)
	return wall.Add(passed - c.start), running + passed
}

// pass lets time go by, but never beyond the present.
func (c *calendar) pass(d time.Duration) { c.passed.Add(int64(d)) }
