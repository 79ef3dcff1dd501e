// Package export writes rows as Parquet, CSV or JSON Lines, in constant memory.
package export

import (
	"fmt"
	"io"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/rows"
)

// Writer takes rows in pages. Close finishes the format, and leaves the destination open.
type Writer[R any] interface {
	Write([]R) error
	Close() error
}

// Format begins a file of one kind.
type Format[R any] func(io.Writer) Writer[R]

// Table says how one kind of row is written in each format.
type Table[R any] struct {
	csvHeader  string
	csvCells   func(R) []string
	appendLine func([]byte, R) []byte
	parquet    Format[R]
}

// The tables.
var (
	Events = Table[*events.Row]{eventsHeader, eventCells, rows.AppendLine, parquetOf(newEventColumns)}
	State  = Table[*events.StateRow]{stateHeader, stateCells, rows.AppendStateLine, parquetOf(newStateColumns)}
)

// FormatNamed returns the format that a file's extension, without its dot, stands for.
func (t Table[R]) FormatNamed(name string) (Format[R], error) {
	switch name {
	case "parquet":
		return t.parquet, nil
	case "csv":
		return t.newCSV, nil
	case "jsonl", "ndjson":
		return func(out io.Writer) Writer[R] { return &jsonLines[R]{out: out, appendLine: t.appendLine} }, nil
	default:
		return nil, fmt.Errorf("%q is no format; use parquet, csv or jsonl", name)
	}
}

type jsonLines[R any] struct {
	out        io.Writer
	appendLine func([]byte, R) []byte
	lines      []byte
}

func (j *jsonLines[R]) Write(page []R) error {
	j.lines = j.lines[:0]
	for _, row := range page {
		j.lines = j.appendLine(j.lines, row)
	}
	_, err := j.out.Write(j.lines)
	return err
}

func (*jsonLines[R]) Close() error { return nil }
