package verbs

import (
	"time"

	"github.com/coppice/coppice/events"
)

const (
	// A watch lets its events gather for so many waits for a core, up to maxGathering.
	waitsPerGathering = 40
	maxGathering      = 100 * time.Millisecond
	// closeBehind is how many events a watch may have yet to look at, and still count as keeping up.
	closeBehind = 4096
)

// gatheringTime returns how long a read is put off, in a world at a seq. To the read, that is the same as being sent later.
//
// A watch's round trip costs more than the few events that it brings. So while the cores are crowded, it gets fewer
// and fuller answers, which leaves more for writes. A reader of the whole log, or one that is behind, is never put off.
func gatheringTime(request *events.ReadRequest, seq uint64, coreWait time.Duration) time.Duration {
	isOfLevels := request.Shard != "" || len(request.Levels) > 0
	isWatch := isOfLevels && request.Wait > 0 && request.Limit == 0
	if !isWatch || seq > request.After+closeBehind {
		return 0
	}
	return min(waitsPerGathering*coreWait, maxGathering)
}
