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
	whole, answer := new(events.ImportRequest), new(events.Imported)
	for piece := make([]byte, events.MaxBatchBytes-16); ; {
		n, err := io.ReadFull(in, piece)
		if n == 0 && errors.Is(err, io.EOF) {
			break
		} else if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return 0, err
		}
		if err := c.Call(ctx, world, "import", &events.ImportRequest{Piece: piece[:n]}, answer); err != nil {
			return 0, err
		}
		whole.Pieces = append(whole.Pieces, answer.Hash)
	}
	err := c.CallAtLength(ctx, world, "import", whole, answer)
	return answer.Seq, err
}

// CallAtLength is [Client.Call] for a request whose work grows with the log.
func (c *Client) CallAtLength(ctx context.Context, world, verb string, request, reply codec.Message) error {
	return c.Call(ctx, world, verb, lengthy{request}, reply)
}
