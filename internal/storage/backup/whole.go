package backup

import (
	"context"
	"errors"
	"time"

	"github.com/coppice/coppice/internal/storage/store"
)

// longestWholeRetry bounds the wait after a whole backup has failed while the pieces go on.
const longestWholeRetry = 10 * time.Minute

// wholeState is how a line's whole backups stand.
type wholeState struct {
	// lastTime is that of the last one to arrive.
	lastTime time.Time
	// notBefore is set by a failure.
	notBefore time.Time

	// These are set while one is on its way beside the pieces.
	sending *shipment
	result  chan error
	cancel  context.CancelFunc
}

// shipFirstWhole begins a chain. The trail begins first, so the first piece overlaps the whole backup.
func (l *line) shipFirstWhole(ctx context.Context, source *Source) error {
	select {
	case l.follower.wholeTurn <- struct{}{}:
		defer func() { <-l.follower.wholeTurn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	trail := l.newTrail(source, "")
	s, err := l.prepare(source, source.Store.CutWhole, true)
	if err != nil {
		return err
	}
	if err := l.follower.send(ctx, s); err != nil {
		return err
	}
	l.trail = trail
	l.wholeArrived(s)
	l.arrive(s.file.number)
	l.saveNote(source)
	return nil
}

func (l *line) wholeArrived(s *shipment) {
	l.whole.lastTime = s.file.time
	l.isBroken.Store(false)
	l.log.Info("made a whole backup", "file", l.follower.place.describe(s.name()))
}

// keepWholesComing takes the result of a whole backup that has ended, and begins one that is due. It waits for nothing.
func (l *line) keepWholesComing(source *Source) {
	select {
	case err := <-l.whole.result:
		l.wholeEnded(err)
	default:
	}
	// A time that is far ahead was a wrong clock's.
	isDue := l.isBroken.Load() || source.Now().Sub(l.whole.lastTime).Abs() >= l.follower.options.WholeEvery
	if !isDue || l.whole.sending != nil || time.Now().Before(l.whole.notBefore) || l.follower.stopping.Err() != nil {
		return
	}
	select {
	case l.follower.wholeTurn <- struct{}{}:
		l.beginWhole(source)
	default:
	}
}

// beginWhole has the turn, and passes it on.
func (l *line) beginWhole(source *Source) {
	f := l.follower
	s, err := l.prepare(source, source.Store.CutWhole, true)
	if err != nil {
		<-f.wholeTurn
		if !errors.Is(err, store.ErrFreeing) {
			l.wholeFailed(err)
		}
		return
	}
	ctx, cancel := context.WithCancel(f.stopping)
	result := make(chan error, 1)
	l.whole.sending = s
	l.whole.result = result
	l.whole.cancel = cancel
	go func() {
		err := f.send(ctx, s)
		<-f.wholeTurn
		result <- err
	}()
}

func (l *line) wholeEnded(err error) {
	s := l.whole.sending
	l.whole.cancel()
	l.whole = wholeState{lastTime: l.whole.lastTime}
	switch {
	case err == nil:
		l.wholeArrived(s)
	case !errors.Is(err, context.Canceled):
		l.wholeFailed(err)
	}
}

func (l *line) wholeFailed(err error) {
	options := l.follower.options
	l.whole.notBefore = time.Now().Add(min(60*options.Every, options.WholeEvery, longestWholeRetry))
	l.log.Error("cannot make a whole backup; it is tried again", "cause", store.WithRemedy(err))
}

// abandonWhole ends one that is on its way.
func (l *line) abandonWhole() {
	if l.whole.sending != nil {
		l.whole.cancel()
		l.wholeEnded(<-l.whole.result)
	}
}
