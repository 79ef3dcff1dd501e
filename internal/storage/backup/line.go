package backup

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

const (
	// longestRetry bounds the wait after a failure, which begins at one period and doubles.
	longestRetry = time.Minute
	// longestFreeingWait bounds how long trimmed history stays in the file so that a piece can take it.
	longestFreeingWait = 30 * time.Second
)

// errNotYet is for a period in which nothing can be shipped, and nothing is wrong with the place.
var errNotYet = errors.New("the log is not ready")

// line ships one data file.
type line struct {
	follower  *Follower
	partition int
	source    func() *Source
	log       *slog.Logger

	// completeAt is when the place last had all that was committed.
	completeAt atomic.Pointer[time.Time]
	// arrived is nil until the line has a chain.
	arrived atomic.Pointer[arrival]
	// isBroken is set from when a file is found missing until a whole backup has arrived.
	isBroken atomic.Bool

	// The rest belongs to the goroutine that calls run.
	era  *era
	note note
	// trail is nil until the line has a whole backup that pieces can go on from.
	trail *store.Trail
	whole wholeState
}

// arrival is what a line is known to have in the place.
type arrival struct {
	dir    string
	number uint64
}

func (f *Follower) newLine(partition int, source func() *Source) *line {
	l := &line{follower: f, partition: partition, source: source, log: f.log}
	if f.service.Partitions > 0 {
		l.log = f.log.With("partition", partition)
	}
	l.completeAt.Store(new(time.Now()))
	return l
}

// run takes a step each period until the follower stops, and then a last one.
func (l *line) run(ctx context.Context) {
	every := l.follower.options.Every
	// backOff is 0 unless the last step failed.
	var backOff time.Duration
	for wait := time.Duration(0); clock.Pause(l.follower.stopping, wait); {
		began := time.Now()
		err := l.step(ctx, backOff > 0)
		took := time.Since(began)
		switch {
		case errors.Is(err, errNotYet) || errors.Is(err, store.ErrFreeing):
			wait = min(every, time.Second)
		case err != nil:
			backOff = max(every, min(2*backOff, longestRetry))
			wait = backOff
			if l.trail == nil {
				wait = max(wait, took) // A whole backup that can't arrive must not keep the disk busy.
			}
			l.log.Error("cannot back up; it is tried again", "cause", store.WithRemedy(err))
		default:
			if backOff > 0 {
				l.log.Info("backing up again")
			}
			backOff = 0
			wait = every - took
		}
	}
	l.abandonWhole()
	if err := l.step(ctx, false); err != nil && !errors.Is(err, errNotYet) {
		l.log.Error("stopping without a backup of the last writes; the next start sends them", "cause", err)
	}
}

// step brings the place up to the present.
func (l *line) step(ctx context.Context, hasFailed bool) error {
	began := time.Now()
	source := l.source()
	if source == nil || l.era == nil && !source.IsCurrent {
		return errNotYet
	}
	if hasFailed {
		// What is owed grows while the place is away, so it isn't read again until that answers.
		if _, err := l.follower.place.list(ctx, ""); err != nil {
			return err
		}
	}
	if err := l.enterEra(ctx, source); err != nil {
		return err
	}
	if l.trail == nil {
		if err := l.shipFirstWhole(ctx, source); err != nil {
			return err
		}
	}
	l.keepWholesComing(source)
	if err := l.shipChanges(ctx, source); err != nil {
		return err
	}
	if source.IsCurrent && !l.isBroken.Load() && !l.follower.isSuperseded.Load() {
		l.completeAt.Store(&began)
	}
	return nil
}

// enterEra goes on with the data file's line in the follower's era, or names a new line.
func (l *line) enterEra(ctx context.Context, source *Source) error {
	f := l.follower
	e, err := f.claim(ctx, source)
	if err != nil || e == l.era {
		return err
	}
	l.abandonWhole()
	l.arrived.Store(nil)
	l.isBroken.Store(false)
	l.trail = nil

	prefix := fmt.Sprintf("%s/p%03d-", e.dir, l.partition)
	if f.service.Node != "" {
		prefix += f.service.Node + "-"
	}
	remembered := readNote(source.Store)
	l.note = note{Family: e.Family, Line: prefix + rand.Text()[:8]}
	if strings.HasPrefix(remembered.Line, prefix) {
		if err := l.resume(ctx, source, remembered); err != nil {
			return err
		}
	}
	l.era = e
	return nil
}

// resume spares a start the whole backup, if the line's chain is sound.
func (l *line) resume(ctx context.Context, source *Source, remembered note) error {
	files, err := listFiles(ctx, l.follower.place, remembered.Line)
	if err != nil || !remembered.knows(remembered.Line, files) {
		return err
	}
	l.note = remembered
	if !source.Store.Owns(remembered.Mark) || !isSound(files, remembered.Shipped) {
		return nil
	}
	l.trail = l.newTrail(source, remembered.Mark)
	l.whole.lastTime = files[lastWhole(files, time.Time{})].time
	l.arrive(remembered.Shipped)
	return nil
}

func (l *line) newTrail(source *Source, mark string) *store.Trail {
	return source.Store.NewTrail(mark, min(2*l.follower.options.Every+time.Second, longestFreeingWait))
}

// shipChanges sends a piece or, since none can follow the restore of a world, a whole backup.
func (l *line) shipChanges(ctx context.Context, source *Source) error {
	if !l.trail.HasChanges() {
		return nil
	}
	err := l.shipPiece(ctx, source)
	if !errors.Is(err, store.ErrRestoredSince) && !errors.Is(err, store.ErrReplaced) {
		return err
	}
	l.abandonWhole()
	l.trail = nil
	return l.shipFirstWhole(ctx, source)
}

func (l *line) shipPiece(ctx context.Context, source *Source) error {
	s, err := l.prepare(source, l.trail.Cut, false)
	if err != nil {
		return err
	}
	if err := l.follower.send(ctx, s); err != nil {
		return err
	}
	l.trail.Shipped()
	l.arrive(s.file.number)
	return nil
}

// arrive notes that the place has all up to a number, which the trail goes on from.
func (l *line) arrive(number uint64) {
	l.note.Shipped = number
	l.note.Mark = l.trail.Mark()
	l.arrived.Store(&arrival{dir: l.note.Line, number: number})
}

// prepare takes the line's next number, and fixes what that file holds.
func (l *line) prepare(source *Source, cut func(*stored.Begin) (*store.Cut, error), isWhole bool) (*shipment, error) {
	s := &shipment{store: source.Store, dir: l.note.Line}
	s.file = file{number: l.note.Begun + 1, time: source.Now(), isWhole: isWhole}
	begin := &stored.Begin{Partition: uint32(l.partition), Partitions: uint32(l.follower.service.Partitions)}
	var err error
	if s.cut, err = cut(begin); err != nil {
		return nil, err
	}
	if !isWhole || l.trail == nil {
		s.file.after = l.note.Shipped
	}
	if source.Position != nil {
		s.file.position = source.Position(begin.Cursor)
	}
	l.note.Begun = s.file.number
	l.saveNote(source)
	return s, nil
}

// saveNote lets the backups go on without it, since a full disk is when they are most needed.
func (l *line) saveNote(source *Source) {
	if err := source.Store.SetBackupNote(l.note.encode()); err != nil {
		l.log.Warn("cannot note how far the backups are; the next start may make a whole one", "cause", err)
	}
}
