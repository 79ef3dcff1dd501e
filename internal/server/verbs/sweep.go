package verbs

import (
	"context"
	"time"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/storage/history"
)

// restFactor is how much longer than a sweep the rest after it is. A sweep reads every log, and retention asks for one
// with each world's trim.
const restFactor = 20

// sweepBlobs frees unused designs until ctx ends. It sweeps after a trim or a delete, and again when a grace has run out.
func (k *Keeper) sweepBlobs(ctx context.Context) {
	ticker := time.NewTicker(reclaimEvery)
	defer ticker.Stop()
	oldest := k.oldestMark()
	isOwed := false
	for ctx.Err() == nil {
		select {
		case <-k.sweepAsked:
			isOwed = true
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		// The grace is counted in confirmed time, so a clock that has jumped ends none.
		confirmed := k.confirmed.now()
		isDue := !oldest.IsZero() && confirmed.Sub(oldest) >= history.Grace
		if !isOwed && !isDue {
			continue
		}
		began := time.Now()
		swept, err := k.sweep(ctx, confirmed)
		isOwed = err != nil || swept.Unfinished
		oldest = swept.Oldest
		select {
		case <-time.After(restFactor * time.Since(began)):
		case <-ctx.Done():
		}
	}
}

func (k *Keeper) sweep(ctx context.Context, confirmed time.Time) (history.Swept, error) {
	// Another node may end this grace, and its confirmed time may be further on. So it begins at the later reading.
	now := k.clock.Now()
	if now.Before(confirmed) {
		now = confirmed
	}
	swept, err := k.history.Sweep(ctx, history.Sweep{Now: now, Due: confirmed.Add(-history.Grace), Commit: k.order.Mark})
	switch {
	case ctx.Err() != nil:
	case err != nil:
		k.log.Warn("cannot free unused designs; it is tried again later", "cause", err)
	case swept.Freed > 0 || swept.Waiting > 0:
		k.log.Info("looked for unused designs", "freed_bytes", swept.Freed, "bytes_within_grace", swept.Waiting)
	}
	return swept, err
}

// oldestMark returns when the blob that has waited longest was found unused, or zero. An error is left to the next sweep.
func (k *Keeper) oldestMark() (oldest time.Time) {
	for blob := range k.store.ListBlobs(design.Hash{}) {
		at := time.UnixMicro(int64(blob.Mark))
		if blob.Mark.IsUnused() && (oldest.IsZero() || at.Before(oldest)) {
			oldest = at
		}
	}
	return oldest
}
