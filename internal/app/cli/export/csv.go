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

const csvHeader = "world,seq,part,epoch,time,type,cause,shard,player,level,actor,component,mesh,x,y,z,matched,play_time,game_time,batch_id,detail,user\n"

// csvWriter doesn't use encoding/csv, which can't be told to quote a field. Text with a
// semicolon needs it: where that is the list separator, a spreadsheet would begin a cell there.
type csvWriter struct{ out *bufio.Writer }

func newCSV(out io.Writer) Writer {
	w := csvWriter{bufio.NewWriter(out)}
	_, _ = w.out.WriteString(csvHeader) // An error shows at the flush.
	return w
}

func (w csvWriter) Write(page []*events.Row) error {
	whole := func(n uint64) string { return strconv.FormatUint(n, 10) }
	for _, r := range page {
		matched := ""
		if r.Matched != nil {
			matched = strconv.FormatBool(*r.Matched)
		}
		_, _ = w.out.WriteString(strings.Join([]string{
			r.World, whole(r.Seq), whole(uint64(r.Part)), whole(r.Epoch), r.Time.AsTime().Format(rows.TimeLayout), r.Type, r.Cause,
			cell(r.Shard), cell(r.Player), cell(r.Level), cell(r.Actor), cell(r.Component), cell(r.Mesh),
			number(r.X), number(r.Y), number(r.Z), matched, number(r.PlayTime), number(r.GameTime), r.BatchId, cell(escapeSemicolons.Replace(r.Detail)),
			cell(r.User),
		}, ",") + "\n")
	}
	return w.out.Flush()
}

func (w csvWriter) Close() error { return w.out.Flush() }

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
