package clock

import "time"

// exactLayout has the log's own precision, and one width, so that columns align.
const exactLayout = "2006-01-02T15:04:05.000000Z07:00"

// Format writes a time for a person. Given back as a bound or a moment, it finds the event that it came from.
func Format(t time.Time) string { return t.UTC().Format(exactLayout) }
