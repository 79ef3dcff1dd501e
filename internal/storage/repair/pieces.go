package repair

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/coppice/coppice/internal/storage/store"
)

// Small pieces are fetched ahead of their turn, since a day has thousands and each may cost a round trip.
const (
	piecesAhead   = 16
	maxBytesAhead = 1 << 20
)

// Piece is one backup of a chain, wherever it is kept.
type Piece struct {
	Name string
	// Bytes is its size, or 0 if that isn't known.
	Bytes int64
	// Partitions is 0 unless the piece holds just one of a cluster's.
	Partition, Partitions int
	// Remedy says what to do if it is damaged.
	Remedy string
	Open   func(context.Context) (io.ReadCloser, error)
}

// pieces returns what is to be loaded, in order.
func (r Restoring) pieces() ([]Piece, error) {
	if len(r.Files) == 0 {
		return r.Pieces, nil
	}
	paths, err := inOrder(r.Files)
	var pieces []Piece
	for _, path := range paths {
		open := func(context.Context) (io.ReadCloser, error) { return os.Open(path) }
		pieces = append(pieces, Piece{Name: path, Remedy: "use another copy of it, or another backup", Open: open})
	}
	return pieces, err
}

// piecesOf leaves out those that can have nothing of a partition.
func piecesOf(all []Piece, partition, partitions int) (pieces []Piece) {
	for _, piece := range all {
		if piece.Partitions != partitions || piece.Partition == partition {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

func loadPieces(ctx context.Context, loader *store.Loader, pieces []Piece) error {
	var fetching sync.WaitGroup
	defer fetching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var ahead []Piece
	for len(pieces)+len(ahead) > 0 {
		for len(pieces) > 0 && len(ahead) < piecesAhead {
			ahead = append(ahead, pieces[0].prefetched(ctx, &fetching))
			pieces = pieces[1:]
		}
		piece := ahead[0]
		ahead = ahead[1:]
		err := piece.load(ctx, loader)
		if errors.Is(err, store.ErrUnsoundArchive) || errors.Is(err, store.ErrDamaged) {
			return fmt.Errorf("%s: %w; %s", piece.Name, err, piece.Remedy)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", piece.Name, err)
		}
	}
	return nil
}

// prefetched begins to read a small piece into memory, and returns one that opens that copy.
func (p Piece) prefetched(ctx context.Context, fetching *sync.WaitGroup) Piece {
	if p.Bytes == 0 || p.Bytes > maxBytesAhead {
		return p
	}
	fetch := sync.OnceValues(func() ([]byte, error) {
		file, err := p.Open(ctx)
		if err != nil {
			return nil, err
		}
		defer file.Close() //nolint:errcheck // It was only read.
		return io.ReadAll(io.LimitReader(file, maxBytesAhead))
	})
	fetching.Go(func() { _, _ = fetch() }) // Open gets the same result.
	copied := p
	copied.Open = func(context.Context) (io.ReadCloser, error) {
		data, err := fetch()
		return io.NopCloser(bytes.NewReader(data)), err
	}
	return copied
}

func (p Piece) load(ctx context.Context, loader *store.Loader) error {
	file, err := p.Open(ctx)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	for entry, err := range store.ArchiveEntries(file) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := loader.Add(entry); err != nil {
			return err
		}
	}
	return nil
}
