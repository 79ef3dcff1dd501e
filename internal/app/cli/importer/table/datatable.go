package table

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer/document"
	"github.com/coppice/coppice/internal/base/source"
)

// maxJSONColumns leaves room for every role. Without it, rows that each bring new keys would take quadratic time.
const maxJSONColumns = 1024

// ReadJSON is [Read] for a DataTable that Unreal Engine exported as JSON: a list with an object for each row.
// Each value is turned into the cell that the CSV export would have, so that both give one design.
func ReadJSON(text *source.Reader, options Options) (design *events.Design, notes []string, err error) {
	t := jsonTable{columns: map[string]int{}}
	if err := document.Records(text, t.add); err != nil {
		return nil, nil, err
	}
	if len(t.header) == 0 {
		return nil, nil, source.Position{}.Errorf("a list is read as a DataTable, and this one has no rows; %s",
			ifEmpty)
	}
	options.Decimal = Point
	layout := newLayout(t.header, ',', options)
	layout.fromJSON = true
	if err := layout.check(); err != nil {
		return nil, nil, err
	}
	b := newBuilder(layout)
	cells := make([]cell, len(t.header))
	for _, row := range t.rows {
		for i := range cells {
			cells[i] = cell{at: row.at}
		}
		for _, c := range row.cells {
			cells[c.column] = c.cell
		}
		if err := b.addInstance(cells); err != nil {
			return nil, nil, err
		}
	}
	return b.finish(nil)
}

// jsonTable gathers the rows before any is read, since the last may bring a new column.
type jsonTable struct {
	header  []cell
	columns map[string]int
	rows    []jsonRow
}

type jsonRow struct {
	at    source.Position
	cells []jsonCell
}

type jsonCell struct {
	cell
	column int
}

func (t *jsonTable) add(members []document.Member, at source.Position) error {
	row := jsonRow{at: at}
	for _, member := range members {
		column, known := t.columns[member.Name]
		if !known {
			column = len(t.header)
			t.columns[member.Name] = column
			t.header = append(t.header, cell{member.Name, member.NameAt})
		}
		if len(t.header) > maxJSONColumns {
			return member.NameAt.Errorf("the rows have more than %d different keys; is this a DataTable?",
				maxJSONColumns)
		}
		if slices.ContainsFunc(row.cells, func(c jsonCell) bool { return c.column == column }) {
			return member.NameAt.Errorf("%.40q is given twice; keep one", member.Name)
		}
		row.cells = append(row.cells, jsonCell{cell{cellText(member.Value), member.ValueAt}, column})
	}
	t.rows = append(t.rows, row)
	return nil
}

// cellText writes {"X": 1, "Y": 2} as (X=1,Y=2), and [1, 2] as (1,2).
func cellText(value json.RawMessage) string {
	tokens := json.NewDecoder(bytes.NewReader(value))
	tokens.UseNumber()
	var text strings.Builder
	writeValue(&text, tokens)
	return strings.TrimFunc(text.String(), isPadding)
}

func writeValue(text *strings.Builder, tokens *json.Decoder) {
	token, _ := tokens.Token() // The value is known to be valid, and so not too deep.
	opening, nested := token.(json.Delim)
	if !nested {
		if token != nil {
			fmt.Fprint(text, token)
		}
		return
	}
	text.WriteByte('(')
	for first := true; tokens.More(); first = false {
		if !first {
			text.WriteByte(',')
		}
		if opening == '{' {
			writeValue(text, tokens)
			text.WriteByte('=')
		}
		writeValue(text, tokens)
	}
	_, _ = tokens.Token() // The closing bracket.
	text.WriteByte(')')
}
