package verbs

import (
	"testing"
	"time"

	"github.com/coppice/coppice/events"
)

func TestOnlyAWatchThatKeepsUpIsPutOffAndOnlyUnderLoad(t *testing.T) {
	const seq = 10_000
	forest := []string{"Forest"}
	for _, c := range []struct {
		name           string
		request        *events.ReadRequest
		coreWait, want time.Duration
	}{
		{"a level's watch", &events.ReadRequest{After: seq, Levels: forest, Wait: 20}, time.Millisecond, 40 * time.Millisecond},
		{"a shard's, overloaded", &events.ReadRequest{After: seq - closeBehind, Shard: "eu-1", Wait: 20}, time.Second, 100 * time.Millisecond},
		{"with a core to spare", &events.ReadRequest{After: seq, Levels: forest, Wait: 20}, 0, 0},
		{"behind", &events.ReadRequest{After: seq - closeBehind - 1, Levels: forest, Wait: 20}, time.Second, 0},
		{"without a wait", &events.ReadRequest{After: seq, Levels: forest}, time.Second, 0},
		{"with a limit", &events.ReadRequest{After: seq, Levels: forest, Wait: 20, Limit: 1}, time.Second, 0},
		{"of the whole log", &events.ReadRequest{After: seq, Wait: 20}, time.Second, 0},
	} {
		if got := gatheringTime(c.request, seq, c.coreWait); got != c.want {
			t.Errorf("%s: put off by %v, want %v", c.name, got, c.want)
		}
	}
}
