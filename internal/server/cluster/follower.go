package cluster

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// haltedName is a file in a partition's folder, so that a restart doesn't serve what must not be.
const haltedName = "HALTED"

// halt is a reason to stop following. One that is lasting is about this node's data.
type halt struct {
	error
	lasting bool
}

// follower keeps one partition's log up with its stream.
type follower struct {
	*Node
	*proposer
	partition int
	dir       string
	log       *slog.Logger
	stop      context.CancelCauseFunc

	// keeper is set before the follower first serves.
	keeper *verbs.Keeper
	opened atomic.Bool
	// cursor belongs to the goroutine that follows. The others read standing.
	cursor *stored.Cursor
	standing
}

func (n *Node) newFollower(ctx context.Context, p int) (*follower, context.Context) {
	f := &follower{Node: n, partition: p, dir: store.PartitionDir(n.data, p), log: n.log.With("partition", p)}
	f.state = events.FollowerState_catching_up
	ctx, f.stop = context.WithCancelCause(ctx)
	f.proposer = &proposer{
		js: n.js, subject: n.subject("propose", fmt.Sprint(p)), id: rand.Uint64() | 1, applied: f.position,
		wake: make(chan struct{}, 1), closed: ctx.Done(), sent: map[uint64][]*ticket{},
		wentBack: func(seq uint64) {
			f.stop(halt{fmt.Errorf("the stream %s has put a new message at %d, where this node had applied another: it was made anew, or has lost messages", streamName(p), seq), true})
		},
	}
	return f, ctx
}

// run follows until ctx ends, or until it must halt.
func (f *follower) run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for ctx.Err() == nil {
		var err error
		if !f.opened.Load() {
			if err = f.open(ctx); err == nil {
				for range inFlight {
					running.Go(func() { f.send(ctx) })
				}
				running.Go(func() { f.expire(ctx) })
				running.Go(func() { f.serve(ctx) })
			}
		} else {
			err = f.followStream(ctx)
		}
		if reason, ok := errors.AsType[halt](err); ok {
			f.stop(reason)
		} else if err != nil && ctx.Err() == nil {
			f.stall(err)
			pause(ctx, retryAfter)
		}
	}
	if reason, ok := errors.AsType[halt](context.Cause(ctx)); ok {
		f.halt(reason)
	}
}

// stall leaves the partition to the other followers while this one tries again.
func (f *follower) stall(cause error) {
	if f.setState(events.FollowerState_catching_up, cause.Error()) {
		f.log.Warn("cannot follow; trying again", "cause", store.WithRemedy(cause))
	}
	f.failThrough(math.MaxUint64, "this node can't keep its log of the partition just now")
}

func (f *follower) halt(reason halt) {
	f.log.Error("halted, and no longer serving the partition; see docs/cluster.md", "cause", reason.error)
	f.setState(events.FollowerState_halted, reason.Error())
	if !reason.lasting {
		return
	}
	if err := errors.Join(os.MkdirAll(f.dir, 0o700), os.WriteFile(filepath.Join(f.dir, haltedName), []byte(reason.Error()), 0o600)); err != nil {
		f.log.Error("cannot note the halt; don't restart this node on its data", "cause", err)
	}
}

// serve answers for the partition whenever a barrier has shown that the log is up with the stream.
func (f *follower) serve(ctx context.Context) {
	var background sync.WaitGroup
	defer background.Wait()
	begin := sync.OnceFunc(func() { background.Go(func() { f.keeper.Run(ctx) }) })
	doors := doors{follower: f}
	defer doors.close()
	for wait := time.Duration(0); pause(ctx, wait); wait = retryAfter {
		if f.isServing() {
			continue
		}
		doors.close()
		if f.barrier() != nil {
			continue
		}
		if err := doors.open(ctx); err != nil {
			f.log.Error("cannot take other nodes' requests", "cause", err)
		} else if f.setState(events.FollowerState_serving, "") {
			f.log.Info("serving", "applied", f.position())
			begin()
		}
	}
}

// followStream goes on from the stored cursor, since a commit that failed may be there all the same. It returns only with an error.
func (f *follower) followStream(ctx context.Context) error {
	if err := f.loadCursor(); err != nil {
		return err
	}
	live, err := f.conn.SubscribeSync(f.Node.subject("ordered", fmt.Sprint(f.partition)))
	if err != nil {
		return err
	}
	defer live.Unsubscribe() //nolint:errcheck // It fails only on a connection that is closed.
	if err := f.checkIdentity(ctx); err != nil {
		return err
	}
	r, kept := reader{f.conn, streamName(f.partition), live}, time.Now()
	for behind := true; err == nil; err = cmp.Or(err, ctx.Err()) {
		var run []message
		if !behind {
			run = r.announced(ctx, f.cursor.Seq)
		}
		if behind = false; len(run) == 0 {
			run, err = f.fetchNext(ctx, &r)
			behind = len(run) > 1 && r.idle()
		}
		if err == nil {
			err = f.apply(run)
		}
		if err == nil && time.Since(kept) > reportEvery {
			kept, err = time.Now(), f.keepUp(ctx)
		}
	}
	return err
}

// keepUp is what a follower does now and then. A stream without a leader can't be asked, which is no reason to stop serving.
func (f *follower) keepUp(ctx context.Context) error {
	if err := f.storeCursor(); err != nil || !f.quiet() {
		return err
	}
	err := f.checkIdentity(ctx)
	if _, final := errors.AsType[halt](err); final || errors.Is(err, errStreamGone) {
		return err
	}
	return nil
}

// fetchNext asks for the cursor's own message too, to see that the stream is still the one that was followed.
func (f *follower) fetchNext(ctx context.Context, r *reader) ([]message, error) {
	run, _ := r.fetch(ctx, max(f.cursor.Seq, 1)) // Asking again is all that can be done about a failure.
	if len(run) > 0 && run[0].seq == f.cursor.Seq {
		if hash := sha256.Sum256(run[0].data); !bytes.Equal(hash[:], f.cursor.Hash) {
			return nil, halt{fmt.Errorf("message %d of the stream %s is not the one that this node applied: the stream was made anew", f.cursor.Seq, r.stream), true}
		}
		return run[1:], nil
	}
	if len(run) > 0 && run[0].seq != f.cursor.Seq+1 {
		return nil, halt{fmt.Errorf("the stream %s has a hole: this node needs message %d, and the next there is %d", r.stream, f.cursor.Seq+1, run[0].seq), true}
	}
	return run, nil
}

var errStreamGone = errors.New("the stream is gone")

func (f *follower) checkIdentity(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lookEvery)
	defer cancel()
	name := streamName(f.partition)
	stream, err := f.Node.js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return fmt.Errorf("%s: %w", name, errStreamGone)
	} else if err != nil {
		return fmt.Errorf("the stream %s doesn't answer: %w", name, err)
	}
	info := stream.CachedInfo()
	id := info.Config.Metadata[idKey]
	if f.cursor.Stream != "" && f.cursor.Stream != id {
		return halt{fmt.Errorf("the stream %s was made anew, and what it ordered since message %d is unknown", name, f.cursor.Seq), true}
	} else if info.State.FirstSeq > f.cursor.Seq+1 {
		return halt{fmt.Errorf("the stream %s has a hole: this node needs message %d, which is gone", name, f.cursor.Seq+1), true}
	}
	f.cursor.Stream = id
	return nil
}

func (f *follower) loadCursor() error {
	err := f.keeper.Store.Recover()
	var data []byte
	if err == nil {
		data, err = f.keeper.Store.Cursor()
	}
	cursor := new(stored.Cursor)
	if err = errors.Join(err, cursor.UnmarshalVT(data)); err != nil {
		return err
	}
	if data == nil { // What the log held before the stream began counts too.
		cursor.Digest = make([]byte, digestBytes)
		for _, head := range f.keeper.Store.Heads() {
			cursor.Digest = digestAfter(cursor.Digest, head.World, head.Chain)
		}
	}
	var marks []mark
	if cursor.Entries == 0 {
		marks = []mark{{cursor.Seq, [digestBytes]byte(cursor.Digest)}}
	}
	f.moveTo(cursor, marks, true)
	return nil
}

// storeCursor commits a cursor that only barriers have moved, so that the stream can be trimmed past them.
func (f *follower) storeCursor() error {
	if f.isDurable() {
		return nil
	}
	data, err := f.cursor.MarshalVT()
	if err == nil {
		err = f.keeper.Store.CommitAt(nil, data)
	}
	if err == nil {
		f.moveTo(f.cursor, nil, true)
	}
	return err
}

func (f *follower) moveTo(cursor *stored.Cursor, marks []mark, durable bool) {
	f.cursor = cursor
	f.reach(cursor.Seq, marks, durable)
}
