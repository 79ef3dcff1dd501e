package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/storage/repair"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// The wait for a page of a copy doubles from the first patience to the last. Then the copy begins anew, which lets it
// leave a peer that hangs. Together the waits are shorter than the minute for which a peer keeps an idle backup.
const (
	firstPagePatience = 3 * time.Second
	lastPagePatience  = 24 * time.Second
)

// open opens the partition's store, and puts a service on it.
func (f *follower) open(ctx context.Context) error {
	if err := f.earlierHalt(); err != nil {
		return err
	}
	if !store.HasFile(f.dir) {
		if err := f.bootstrap(ctx); err != nil {
			return err
		}
	}
	data, err := store.Open(f.dir)
	if errors.Is(err, store.ErrDamaged) {
		return halt{error: err}
	}
	if err != nil {
		return err
	}

	config := f.node.config
	config.Log = f.log
	service, err := verbs.NewKeeper(data, config, serviceLink{node: f.node, proposer: f.proposer, follower: f})
	if err != nil {
		return errors.Join(err, data.Close())
	}
	f.service = service
	f.proposer.clock.Store(service.Clock())
	f.opened.Store(true)
	return nil
}

// close must follow run.
func (f *follower) close() error {
	if !f.opened.Load() {
		return nil
	}
	f.service.Close()
	return f.service.Store.Close()
}

// bootstrap prepares a follower that has no store. It may begin empty if the stream holds the partition's whole
// history. If the stream has been trimmed, or began with restored data or an earlier release, it needs a peer's copy.
func (f *follower) bootstrap(ctx context.Context) error {
	name := streamName(f.partition)
	stream, err := f.node.js.Stream(ctx, name)
	if err != nil {
		return fmt.Errorf("the stream %s: %w", name, err)
	}
	whole, err := canReplay(ctx, stream)
	if err != nil {
		return fmt.Errorf("the stream %s: %w", name, err)
	}
	if whole && !f.node.seeded {
		return nil
	}
	if err := f.copyFromPeer(ctx); err != nil {
		return fmt.Errorf("copying the partition from another node: %w", err)
	}
	f.log.Info("copied the partition from another node")
	return nil
}

// canReplay reports whether a stream still has its first message, and this program's rules hold from there on.
func canReplay(ctx context.Context, stream jetstream.Stream) (bool, error) {
	state := stream.CachedInfo().State
	if state.LastSeq == 0 {
		return true, nil
	}
	if state.FirstSeq > 1 {
		return false, nil
	}
	first, err := stream.GetMsg(ctx, 1)
	if err != nil {
		return false, err
	}
	return semanticsOf(first.Data) >= semantics, nil
}

// copyFromPeer restores a peer's backup, which has that peer's cursor. The stream still has what follows the cursor,
// because this node's first report has held all trimming back.
func (f *follower) copyFromPeer(ctx context.Context) error {
	in, out := io.Pipe()
	go func() { out.CloseWithError(f.downloadBackup(ctx, out)) }()
	err := repair.Copy(ctx, f.dir, in)
	return errors.Join(err, in.Close())
}

func (f *follower) downloadBackup(ctx context.Context, out io.Writer) error {
	request := &events.BackupRequest{Partition: uint32(f.partition)}
	for {
		page, err := f.fetchPage(ctx, request)
		if err != nil {
			return err
		}
		if _, err := out.Write(page.Data); err != nil {
			return err
		}
		if page.Next == "" {
			return nil
		}
		request.Page = page.Next
	}
}

// fetchPage asks for a page of a peer's backup, and again if no answer comes. Nothing tells that a request or its
// answer was lost, and [Node.forward] would wait five minutes, in which this node neither serves nor lets the stream
// be trimmed.
//
// Asking again is safe. A peer repeats the page that it gave last, and a request for the first page begins another
// backup, while the abandoned one expires.
func (f *follower) fetchPage(ctx context.Context, request *events.BackupRequest) (*events.BackupPage, error) {
	// No login has a colon, so the audit list tells a node's copy from anybody's backup.
	address := verbs.Request{World: bus.NoWorld, Verb: "backup", User: "node:" + f.node.options.Node}
	for patience := firstPagePatience; ; patience *= 2 {
		page := new(events.BackupPage)
		attempt, cancel := context.WithTimeout(ctx, patience)
		err := verbs.Call(attempt, f.node, address, request, page)
		isLate := errors.Is(attempt.Err(), context.DeadlineExceeded)
		cancel()
		if err == nil {
			return page, nil
		}
		if !isLate || patience >= lastPagePatience {
			return nil, err
		}
		f.log.Warn("no node has sent the next page of the partition's copy; asking again", "waited", patience)
	}
}

// serviceLink is the [verbs.Cluster] of one partition's service. Its writes go to that partition's proposer, and its
// questions about other partitions go to the node.
type serviceLink struct {
	node     *Node
	proposer *proposer
	follower *follower
}

func (l serviceLink) Submit(w *sequencer.Write) (*events.Receipt, error) { return l.proposer.submit(w) }

func (l serviceLink) Stage(blob store.Blob) error { return l.proposer.stage(blob) }

func (l serviceLink) Partitions() int { return l.node.Partitions() }

func (l serviceLink) Mark(marking *stored.Marking) error { return l.proposer.mark(marking) }

func (l serviceLink) Note(action *events.Action) error { return l.proposer.note(action) }

func (l serviceLink) Blob(ctx context.Context, id store.BlobID) ([]byte, error) {
	return l.node.Blob(ctx, id)
}

func (l serviceLink) World(name string, seq uint64) (*world.World, error) {
	return l.node.World(name, seq)
}
