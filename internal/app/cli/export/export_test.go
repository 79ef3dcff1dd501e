package export

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/long"
)

func written(t *testing.T, format Format[*events.Row], pages ...[]*events.Row) *bytes.Reader {
	t.Helper()
	var out bytes.Buffer
	w := format(&out)
	for _, page := range pages {
		if err := w.Write(page); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return bytes.NewReader(out.Bytes())
}

func TestEveryFormatHasTheSchemasColumns(t *testing.T) {
	for _, table := range []struct {
		row     proto.Message
		header  string
		cells   []string
		line    []byte
		columns any
	}{
		{new(events.Row), eventsHeader, eventCells(new(events.Row)), Events.appendLine(nil, new(events.Row)), eventColumns{}},
		{new(events.StateRow), stateHeader, stateCells(new(events.StateRow)), State.appendLine(nil, new(events.StateRow)), stateColumns{}},
	} {
		var want, inParquet, inJSON []string
		for fields, i := table.row.ProtoReflect().Descriptor().Fields(), 0; i < fields.Len(); i++ {
			want = append(want, string(fields.Get(i).Name()))
		}
		for _, field := range parquet.SchemaOf(table.columns).Fields() {
			inParquet = append(inParquet, field.Name())
		}
		for _, member := range regexp.MustCompile(`"(\w+)":`).FindAllSubmatch(table.line, -1) {
			inJSON = append(inJSON, string(member[1]))
		}
		if strings.Join(want, ",")+"\n" != table.header || len(table.cells) != len(want) || !slices.Equal(want, inParquet) || !slices.Equal(want, inJSON) {
			t.Errorf("the schema has %v, CSV %s in %d cells, Parquet %v and JSON %v", want, table.header, len(table.cells), inParquet, inJSON)
		}
	}
}

func TestNoTextBecomesAFormula(t *testing.T) {
	names := []string{`=1+1`, `+1`, `-1`, `@SUM(A1)`, ` =1`, `＝1`, `a;=1+1;`, `a;"=1`, `",=1`, `Café, "Nord"`}
	var page []*events.Row
	for _, name := range names {
		page = append(page, &events.Row{Player: name, Mesh: name, X: new(-5.5), Detail: fmt.Sprintf(`{"name":%q}`, name)})
	}
	for _, separator := range []rune{',', ';'} {
		reader := csv.NewReader(written(t, Events.newCSV, page))
		reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = separator, separator == ';', -1
		records, err := reader.ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		for _, record := range records {
			for _, text := range record {
				if strings.IndexAny(strings.TrimSpace(text), "=+-@＝") == 0 && text != "-5.5" {
					t.Errorf("split at %q, a cell is %q", separator, text)
				}
			}
		}
		if separator == ',' && (records[1][8] != "'=1+1" || records[1][13] != "-5.5" || records[10][8] != `Café, "Nord"`) {
			t.Errorf("the cells are %q and %q", records[1], records[10])
		}
	}
}

func TestParquetIsWrittenInGroupsAndKeepsNulls(t *testing.T) {
	long.Test(t)
	at := time.UnixMicro(1_900_000_000_123_456)
	page := make([]*events.Row, rowGroupRows/2+1)
	for i := range page {
		page[i] = &events.Row{World: "w", Seq: uint64(i), Time: timestamppb.New(at), Type: "instance_removed"}
	}
	page[1].Player, page[1].X, page[1].Matched = "p7", new(0.0), new(false)
	data := written(t, Events.parquet, page, page)
	file, err := parquet.OpenFile(data, data.Size())
	if err != nil || len(file.RowGroups()) != 2 {
		t.Fatalf("%v; want two row groups", err)
	}
	back, err := parquet.Read[eventColumns](data, data.Size())
	if err != nil || len(back) != 2*len(page) {
		t.Fatal(len(back), err)
	}
	if first, second := back[0], back[1]; first.X != nil || first.Matched != nil || first.Time != at.UnixMicro() || second.Player != "p7" || *second.X != 0 || *second.Matched {
		t.Errorf("read back %+v and %+v", first, second)
	}
}
