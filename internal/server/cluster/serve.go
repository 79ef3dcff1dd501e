package cluster

import (
	"context"
	"sync"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/server/verbs"
)

// serve makes the follower answer for its partition whenever it can, until ctx ends. After a start or a stall, it
// takes no request until a barrier has shown that the log is up with the stream.
func (f *follower) serve(ctx context.Context) {
	var background sync.WaitGroup
	defer background.Wait()
	// The compactor, the feed and retention start when the follower first serves, and go on through any stall.
	startBackground := sync.OnceFunc(func() {
		background.Go(func() { f.service.Run(ctx) })
	})

	peers := peerHandler{follower: f}
	defer peers.close()
	for wait := time.Duration(0); clock.Pause(ctx, wait); wait = retryAfter {
		if f.progress.isServing() {
			continue
		}
		peers.close()
		if !f.hasMetMarker(ctx) {
			continue
		}
		f.progress.setWait("")
		if !f.accounted.Load() {
			f.accounted.Store(f.accountForPeers(ctx))
			f.progress.setWait("")
		}
		if err := f.proposer.barrier(everyWrite); err != nil {
			continue
		}
		if err := peers.open(ctx); err != nil {
			f.log.Error("cannot take other nodes' requests", "cause", err)
			continue
		}
		if !f.accounted.Load() {
			continue // The brokers have gone back meanwhile.
		}
		changed := f.progress.setState(events.FollowerState_serving, "")
		if changed {
			f.log.Info("serving", "applied", f.progress.position())
			startBackground()
		}
	}
}

// waitFor tells the operator why the follower doesn't serve, though it follows. What passes in the first moments
// of any start is worth no warning.
func (f *follower) waitFor(why string) {
	if time.Since(f.started) < 2*reportEvery {
		return
	}
	changed := f.progress.setWait(why)
	if changed {
		f.log.Warn("not serving the partition yet", "cause", why)
	}
}

// answer answers a request from this node's copy of the partition.
func (f *follower) answer(ctx context.Context, r verbs.Request) ([]byte, *events.Error) {
	if f.node.contact.cutOff.Load() {
		return nil, errCutOff
	}
	if of := scopeOf(r); of != nil {
		if err := f.proposer.barrier(of); err != nil {
			return nil, asFailure(err)
		}
	}
	switch r.Verb {
	case borrowVerb:
		return answer(r, f.fetchBlob)
	case owedVerb:
		r.Verb = "worlds"
	}
	return verbs.Ask(ctx, f.service, r)
}
