package backup

import (
	"context"
	"errors"
	"time"

	"github.com/coppice/coppice/internal/base/clock"
)

// The place is looked at, and its files are listed and pruned, after so many periods or so much time.
const (
	periodsToLook  = 6
	longestToLook  = time.Minute
	periodsToPrune = 360
	longestToPrune = time.Hour
)

// tend notices what others have done to the place, and prunes it, until ctx ends.
func (f *Follower) tend(ctx context.Context) {
	pruneEvery := min(periodsToPrune*f.options.Every, longestToPrune, f.options.WholeEvery)
	var eras []*era
	var pruned time.Time
	for clock.Pause(ctx, min(periodsToLook*f.options.Every, longestToLook)) {
		own := f.era.Load()
		if own == nil {
			continue
		}
		err := f.keepMarker(ctx, own)
		if err == nil {
			eras, err = listEras(ctx, f.place, eras)
		}
		if err == nil && f.checkEra(own, eras) && time.Since(pruned) >= pruneEvery {
			pruned = time.Now()
			err = f.prune(ctx, own, eras)
		}
		if err != nil && ctx.Err() == nil {
			f.log.Warn("cannot check or prune the backups; it is tried again", "cause", err)
		}
	}
}

// keepMarker begins the era again if somebody has emptied the place.
func (f *Follower) keepMarker(ctx context.Context, own *era) error {
	if isThere, err := f.hasMarker(ctx, own); isThere || err != nil {
		return err
	}
	f.log.Error("the backups have gone from their place; making whole ones", "place", f.place.describe(own.dir))
	for _, l := range f.lines {
		l.isBroken.Store(true)
	}
	err := f.begin(ctx, own)
	if errors.Is(err, errForeign) {
		f.era.Store(nil)
	}
	return err
}

// checkEra looks for an era that has come after the service's own, and reports whether the service stays in that.
func (f *Follower) checkEra(own *era, eras []*era) bool {
	if len(eras) == 0 {
		return false
	}
	latest := eras[len(eras)-1]
	if latest.dir != own.dir && latest.Service == f.name && f.service.Partitions > 0 {
		f.era.Store(nil) // Another node has begun it.
		return false
	}
	isSuperseded := latest.dir != own.dir
	wasSuperseded := f.isSuperseded.Swap(isSuperseded)
	if isSuperseded && !wasSuperseded {
		f.log.Error("a restored copy of this service backs up to the same place, so a restore would take its history; "+
			"give the copy another --backup-to, and then delete its folder there",
			"folder", f.place.describe(latest.dir))
	}
	return true
}

func (f *Follower) prune(ctx context.Context, own *era, eras []*era) error {
	var errs []error
	var latest time.Time
	for _, l := range f.lines {
		source := l.source()
		arrived := l.arrived.Load()
		if source == nil || arrived == nil {
			continue
		}
		now := source.Confirmed()
		errs = append(errs, f.pruneLine(ctx, own, l, arrived, now))
		if now.After(latest) {
			latest = now
		}
	}
	if !f.isSuperseded.Load() {
		errs = append(errs, f.pruneEras(ctx, own, eras[:len(eras)-1], latest))
	}
	return errors.Join(errs...)
}
