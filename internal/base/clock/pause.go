package clock

import (
	"context"
	"time"
)

// Pause waits for a while of the machine's own time, and reports false if ctx has ended by then or ends first.
func Pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
