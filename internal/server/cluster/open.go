package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/storage/repair"
	"github.com/coppice/coppice/internal/storage/store"
)

// open opens the partition's store. A node that has none starts from the stream if that is whole, and else from a peer's backup.
func (f *follower) open(ctx context.Context) error {
	if why, err := os.ReadFile(filepath.Join(f.dir, haltedName)); err == nil {
		return halt{errors.New(string(why)), false}
	}
	if !store.HasFile(f.dir) {
		stream, err := f.Node.js.Stream(ctx, streamName(f.partition))
		if err != nil {
			return fmt.Errorf("the stream %s: %w", streamName(f.partition), err)
		}
		if f.seeded || stream.CachedInfo().State.FirstSeq > 1 {
			if err := f.copyFromPeer(ctx); err != nil {
				return fmt.Errorf("copying the partition from another node: %w", err)
			}
		}
	}
	data, err := store.Open(f.dir)
	if errors.Is(err, store.ErrDamaged) {
		return halt{err, false}
	} else if err != nil {
		return err
	}
	config := f.config
	config.Log = f.log
	if f.keeper, err = verbs.NewKeeper(data, config, f); err != nil {
		return errors.Join(err, data.Close())
	}
	f.opened.Store(true)
	return nil
}

// copyFromPeer needs the stream to keep what follows the peer's cursor, which this node's first report sees to.
func (f *follower) copyFromPeer(ctx context.Context) error {
	in, out := io.Pipe()
	go func() {
		var err error
		for request := (&events.BackupRequest{Partition: uint32(f.partition)}); err == nil; {
			var page events.BackupPage
			if err = verbs.Call(ctx, f.Node, verbs.Request{World: bus.NoWorld, Verb: "backup"}, request, &page); err == nil {
				_, err = out.Write(page.Data)
			}
			if request.Page = page.Next; page.Next == "" {
				break
			}
		}
		out.CloseWithError(err)
	}()
	err := errors.Join(repair.Copy(ctx, f.dir, in), in.Close())
	if err == nil {
		f.log.Info("copied the partition from another node")
	}
	return err
}

func (f *follower) close() error {
	if !f.opened.Load() {
		return nil
	}
	f.keeper.Close()
	return f.keeper.Store.Close()
}
