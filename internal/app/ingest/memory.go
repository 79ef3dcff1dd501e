package ingest

import (
	"context"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/coppice/coppice/internal/server/verbs"
)

// LeastMemory leaves room for a few full pages and batches at once.
const LeastMemory = 128 << 20

// ShareOfMemory returns half of what the process's cgroup allows, or else of what the
// machine has. The other half is for the worlds in play, and for the data file's pages.
func ShareOfMemory() int64 {
	bytes, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err != nil {
		return verbs.DefaultMemory
	}
	return max(int64(bytes/2), LeastMemory)
}

// paceCollector has the garbage collector keep the process near a limit, until ctx ends.
//
// Left alone it lets the heap grow to twice what is live. A fixed limit would have it
// run without pause once the worlds in play had outgrown that, so the limit follows them.
func paceCollector(ctx context.Context, limit int64) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	defer debug.SetMemoryLimit(math.MaxInt64)
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for {
		metrics.Read(live)
		inUse := int64(live[0].Value.Uint64())
		debug.SetMemoryLimit(max(limit, inUse+inUse/4))
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
