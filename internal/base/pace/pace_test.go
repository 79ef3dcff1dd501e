package pace

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestWorkRestsOnlyWhileThereIsTraffic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var traffic Traffic
		rested := func() time.Duration {
			began := time.Now()
			for range 1000 {
				traffic.GiveWay()
			}
			return time.Since(began)
		}
		if took := rested(); took != 0 {
			t.Errorf("before any request, work rested for %v", took)
		}
		traffic.Note()
		if took := rested(); took < lull || took > lull+rest {
			t.Errorf("after one request, work rested for %v, want about %v", took, lull)
		}
	})
}
