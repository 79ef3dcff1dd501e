// Package export writes rows as Parquet, CSV or JSON Lines, in constant memory.
package export

import (
	"fmt"
	"io"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/rows"
)

// Writer takes rows in pages. Close finishes the format, and leaves the destination open.
type Writer interface {
	Write([]*events.Row) error
	Close() error
}

// Format begins a file of one kind.
type Format func(io.Writer) Writer

// FormatNamed returns the format that a file's extension, without its dot, stands for.
func FormatNamed(name string) (Format, error) {
	switch name {
	case "parquet":
		return newParquet, nil
	case "csv":
		return newCSV, nil
	case "jsonl", "ndjson":
		return func(out io.Writer) Writer { return &jsonLines{out: out} }, nil
	default:
		return nil, fmt.Errorf("%q is no format; use parquet, csv or jsonl", name)
	}
}

type jsonLines struct {
	out   io.Writer
	lines []byte
}

func (j *jsonLines) Write(page []*events.Row) error {
	j.lines = j.lines[:0]
	for _, row := range page {
		j.lines = rows.AppendLine(j.lines, row)
	}
	_, err := j.out.Write(j.lines)
	return err
}

func (*jsonLines) Close() error { return nil }
