package client

import (
	"context"
	"errors"
	"io"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// Backup copies the backup that request asks for to out, and returns how many partitions the service has.
func (c *Client) Backup(ctx context.Context, world string, request *events.BackupRequest, out io.Writer) (partitions uint32, err error) {
	for {
		var page events.BackupPage
		if err := c.Call(ctx, world, "backup", lengthy{request}, &page); err != nil {
			return 0, err
		}
		if _, err := out.Write(page.Data); err != nil || page.Next == "" {
			return page.Partitions, err
		}
		request.Page = page.Next
	}
}

// Import makes a world from the backup of one, and returns its seq.
func (c *Client) Import(ctx context.Context, world string, in io.Reader) (uint64, error) {
	answer := new(events.Imported)
	pieces, err := stagePieces(in, func(piece []byte) (string, error) {
		err := c.Call(ctx, world, "import", &events.ImportRequest{Piece: piece}, answer)
		return answer.Hash, err
	})
	if err != nil {
		return 0, err
	}
	err = c.CallAtLength(ctx, world, "import", &events.ImportRequest{Pieces: pieces}, answer)
	return answer.Seq, err
}

// Restore replaces a world by the backup of it alone. It fills in the request's pieces.
func (c *Client) Restore(
	ctx context.Context, world string, in io.Reader, request *events.RestoreRequest,
) (*events.RestoreMark, error) {
	answer := new(events.Restoration)
	var err error
	request.Pieces, err = stagePieces(in, func(piece []byte) (string, error) {
		err := c.Call(ctx, world, "restore", &events.RestoreRequest{Piece: piece}, answer)
		return answer.Hash, err
	})
	if err != nil {
		return nil, err
	}
	err = c.CallAtLength(ctx, world, "restore", request, answer)
	return answer.Mark, err
}

// stagePieces cuts a file into pieces that fit a request, and returns the hashes that stage gives them.
func stagePieces(in io.Reader, stage func(piece []byte) (string, error)) (hashes []string, err error) {
	for piece := make([]byte, events.MaxBatchBytes-16); ; {
		n, err := io.ReadFull(in, piece)
		if n == 0 && errors.Is(err, io.EOF) {
			return hashes, nil
		} else if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, err
		}
		hash, err := stage(piece[:n])
		if err != nil {
			return nil, err
		}
		hashes = append(hashes, hash)
	}
}

// CallAtLength is [Client.Call] for a request whose work grows with the log.
func (c *Client) CallAtLength(ctx context.Context, world, verb string, request, reply codec.Message) error {
	return c.Call(ctx, world, verb, lengthy{request}, reply)
}
