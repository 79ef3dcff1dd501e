package export

import (
	"bufio"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/rows"
)

const eventsHeader = "world,seq,part,epoch,time,type,cause,shard,player,level,actor,component,mesh,x,y,z,matched," +
	"play_time,game_time,batch_id,detail,user\n"

func eventCells(r *events.Row) []string {
	matched := ""
	if r.Matched != nil {
		matched = strconv.FormatBool(*r.Matched)
	}
	return []string{
		r.World, whole(r.Seq), whole(uint64(r.Part)), whole(r.Epoch), r.Time.AsTime().Format(rows.TimeLayout), r.Type, r.Cause,
		cell(r.Shard), cell(r.Player), cell(r.Level), cell(r.Actor), cell(r.Component), cell(r.Mesh),
		number(r.X), number(r.Y), number(r.Z), matched, number(r.PlayTime), number(r.GameTime), r.BatchId,
		detailCell(r.Detail), cell(r.User),
	}
}

const stateHeader = "world,seq,time,map,level,kind,status,actor,class,component,mesh,x,y,z,changed_seq,detail\n"

func stateCells(r *events.StateRow) []string {
	return []string{
		r.World, whole(r.Seq), r.Time.AsTime().Format(rows.TimeLayout), cell(r.Map), cell(r.Level), r.Kind, r.Status,
		cell(r.Actor), cell(r.Class), cell(r.Component), cell(r.Mesh),
		number(r.X), number(r.Y), number(r.Z), whole(r.ChangedSeq), detailCell(r.Detail),
	}
}

// csvWriter doesn't use encoding/csv, which can't be told to quote a field. Text with a
// semicolon needs it: where that is the list separator, a spreadsheet would begin a cell there.
type csvWriter[R any] struct {
	out   *bufio.Writer
	cells func(R) []string
}

func (t Table[R]) newCSV(out io.Writer) Writer[R] {
	w := csvWriter[R]{out: bufio.NewWriter(out), cells: t.csvCells}
	_, _ = w.out.WriteString(t.csvHeader) // An error shows at the flush.
	return w
}

func (w csvWriter[R]) Write(page []R) error {
	for _, row := range page {
		_, _ = w.out.WriteString(strings.Join(w.cells(row), ",") + "\n")
	}
	return w.out.Flush()
}

func (w csvWriter[R]) Close() error { return w.out.Flush() }

func whole(n uint64) string { return strconv.FormatUint(n, 10) }

func detailCell(detail string) string { return cell(escapeSemicolons.Replace(detail)) }

// escapeSemicolons leaves a detail the same JSON, since a semicolon can only be within a string.
var escapeSemicolons = strings.NewReplacer(";", `\u003b`)

func number(v *float64) string {
	if v == nil {
		return ""
	}
	return strconv.FormatFloat(*v, 'f', -1, 64)
}

// cell puts an apostrophe before whatever a spreadsheet could take for a formula, at
// the start of the text and after each semicolon, and quotes the text if it needs that.
func cell(text string) string {
	pieces := strings.Split(text, ";")
	for i, piece := range pieces {
		if isFormula(piece) {
			pieces[i] = "'" + piece
		}
	}
	if text = strings.Join(pieces, ";"); !strings.ContainsAny(text, "\",;\t\r\n") {
		return text
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}

func isFormula(text string) bool {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '"' })
	return strings.IndexAny(text, "=+-@＝＋－＠") == 0
}
