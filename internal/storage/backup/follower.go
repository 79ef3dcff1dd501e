package backup

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coppice/coppice/internal/storage/store"
)

const (
	// startPatience is how long a start waits to learn whose backups the place holds.
	startPatience = 3 * time.Second
	// stopPatience is how long a stop waits for the last piece.
	stopPatience = 5 * time.Second
)

var errStopping = errors.New("the service is stopping")

// Service is what is backed up.
type Service struct {
	// ID is that of its data file or, if it is a node, of its cluster.
	ID string
	// Node and Partitions are zero for a service that runs alone.
	Node       string
	Partitions int
	// Data is the folder in which a backup waits while it is sent.
	Data string
	// Sources has a function for each partition that this process keeps. It returns nil while there is no log to trust.
	Sources map[int]func() *Source
}

// Source is one data file, as it stands.
type Source struct {
	Store *store.Store
	// IsCurrent says that it is not catching up with a cluster.
	IsCurrent bool
	// Now is the time that writes get. Confirmed never jumps ahead, and is zero until there is a world.
	Now, Confirmed func() time.Time
	// Position reads a cluster's cursor. It is nil for a service that runs alone.
	Position func(cursor []byte) uint64
}

// Follower ships a service's changes. It only reads what is committed, in goroutines of its own, so no write waits
// for the place.
type Follower struct {
	options Options
	service Service
	// name stands for the service's ID, which in a cluster is not for everyone who can list the place.
	name  string
	place place
	log   *slog.Logger
	lines []*line

	// claiming is held while the era is chosen.
	claiming sync.Mutex
	// era is nil until the place is claimed.
	era atomic.Pointer[era]
	// isSuperseded is set while another service's era comes after this one's.
	isSuperseded atomic.Bool
	// wholeTurn has a token while a whole backup is on its way. That bounds the room and the memory that they take.
	wholeTurn chan struct{}

	// stopping ends when Close is called, and ctx when its patience does.
	stopping context.Context
	stop     context.CancelFunc
	cancel   context.CancelCauseFunc
	running  sync.WaitGroup
}

// Follow starts the backups. A place that can't be reached is tried until it can. One that is known to be another
// service's is an error, but a node learns that only later, when it has opened its partitions.
func Follow(options Options, service Service, log *slog.Logger) (*Follower, error) {
	p, err := openPlace(options.Place)
	if err != nil {
		return nil, err
	}
	f := newFollower(p, options, service, log)
	if err := f.refuseForeignPlace(); err != nil {
		p.close()
		return nil, err
	}
	removeSpools(service.Data)

	ctx, cancel := context.WithCancelCause(context.Background())
	f.cancel = cancel
	f.stopping, f.stop = context.WithCancel(ctx)
	for _, l := range f.lines {
		f.running.Go(func() { l.run(ctx) })
	}
	f.running.Go(func() { f.tend(f.stopping) })
	return f, nil
}

func newFollower(p place, options Options, service Service, log *slog.Logger) *Follower {
	sum := sha256.Sum256([]byte(service.ID))
	f := &Follower{
		options:   options.withDefaults(),
		service:   service,
		name:      hex.EncodeToString(sum[:8]),
		place:     p,
		log:       log,
		wholeTurn: make(chan struct{}, 1),
	}
	for partition, source := range service.Sources {
		f.lines = append(f.lines, f.newLine(partition, source))
	}
	return f
}

func (f *Follower) refuseForeignPlace() error {
	if f.service.Partitions > 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), startPatience)
	defer cancel()
	_, err := f.claim(ctx, f.service.Sources[0]())
	if errors.Is(err, errForeign) {
		return err
	}
	return nil // The line meets any other error again, and logs it.
}

// Age returns how long ago the place last had all that was committed, in the partition that is furthest behind.
// It counts from the start until that is first known.
func (f *Follower) Age() time.Duration {
	var age time.Duration
	for _, l := range f.lines {
		age = max(age, time.Since(*l.completeAt.Load()))
	}
	return age
}

// Close ships what is left, if that takes no more than some seconds. It must follow the last write, and come before
// the stores are closed.
func (f *Follower) Close() {
	f.stop()
	timer := time.AfterFunc(stopPatience, func() { f.cancel(errStopping) })
	defer timer.Stop()
	f.running.Wait()
	f.cancel(errStopping)
	f.place.close()
}
