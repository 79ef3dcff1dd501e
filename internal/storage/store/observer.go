package store

import "github.com/coppice/coppice/internal/wire/stored"

// Observer follows a run, so that what it holds need not be read back.
type Observer interface {
	// Appended is lent each record of [Run.Append], with its canonical bytes.
	Appended(record *stored.Record, encoded []byte)
	// Committed is called once the run is on disk, and readers can see it. It runs within the commit, and must be quick.
	Committed()
}

// Observe gives the run its observer. The run must not be a replacement.
func (r *Run) Observe(o Observer) { r.observer = o }

func tellObservers(committed []*Run) {
	for _, r := range committed {
		if r.observer != nil {
			r.observer.Committed()
		}
	}
}
