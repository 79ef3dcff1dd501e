package rows

import (
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/coppice/coppice/events"
)

// TimeLayout has a fixed width, so that times sort as text.
const TimeLayout = "2006-01-02T15:04:05.000000Z"

// AppendLine appends a row as a line of JSON. Every line has every column, and whole numbers
// are numbers, since that is what the tools that guess a table's schema need.
func AppendLine(line []byte, r *events.Row) []byte {
	line = appendText(append(line, `{"world":`...), r.World)
	line = strconv.AppendUint(append(line, `,"seq":`...), r.Seq, 10)
	line = strconv.AppendUint(append(line, `,"part":`...), uint64(r.Part), 10)
	line = strconv.AppendUint(append(line, `,"epoch":`...), r.Epoch, 10)
	line = appendTime(append(line, `,"time":`...), r.Time.AsTime())
	line = appendText(append(line, `,"type":`...), r.Type)
	line = appendText(append(line, `,"cause":`...), r.Cause)
	line = appendText(append(line, `,"shard":`...), r.Shard)
	line = appendText(append(line, `,"player":`...), r.Player)
	line = appendText(append(line, `,"level":`...), r.Level)
	line = appendText(append(line, `,"actor":`...), r.Actor)
	line = appendText(append(line, `,"component":`...), r.Component)
	line = appendText(append(line, `,"mesh":`...), r.Mesh)
	line = appendPlace(line, r.X, r.Y, r.Z)
	if line = append(line, `,"matched":`...); r.Matched == nil {
		line = append(line, "null"...)
	} else {
		line = strconv.AppendBool(line, *r.Matched)
	}
	line = appendOptional(append(line, `,"play_time":`...), r.PlayTime)
	line = appendOptional(append(line, `,"game_time":`...), r.GameTime)
	line = appendText(append(line, `,"batch_id":`...), r.BatchId)
	line = appendText(append(line, `,"detail":`...), r.Detail)
	line = appendText(append(line, `,"user":`...), r.User)
	return append(line, "}\n"...)
}

// AppendStateLine is [AppendLine] for a state's row.
func AppendStateLine(line []byte, r *events.StateRow) []byte {
	line = appendText(append(line, `{"world":`...), r.World)
	line = strconv.AppendUint(append(line, `,"seq":`...), r.Seq, 10)
	line = appendTime(append(line, `,"time":`...), r.Time.AsTime())
	for _, column := range [][2]string{
		{`,"map":`, r.Map}, {`,"level":`, r.Level}, {`,"kind":`, r.Kind}, {`,"status":`, r.Status},
		{`,"actor":`, r.Actor}, {`,"class":`, r.Class}, {`,"component":`, r.Component}, {`,"mesh":`, r.Mesh},
	} {
		line = appendText(append(line, column[0]...), column[1])
	}
	line = appendPlace(line, r.X, r.Y, r.Z)
	line = strconv.AppendUint(append(line, `,"changed_seq":`...), r.ChangedSeq, 10)
	line = appendText(append(line, `,"detail":`...), r.Detail)
	return append(line, "}\n"...)
}

// appendTime writes a time of UTC in [TimeLayout]. The standard library has a fast path only for RFC 3339.
func appendTime(line []byte, t time.Time) []byte {
	line = t.AppendFormat(append(line, '"'), time.RFC3339)
	point := len(line) - len("Z")
	// The leading 1 keeps the zeros after it, and then gives way to the point.
	line = strconv.AppendInt(line[:point], 1e6+int64(t.Nanosecond()/1e3), 10)
	line[point] = '.'
	return append(line, `Z"`...)
}

func appendPlace(line []byte, x, y, z *float64) []byte {
	line = appendOptional(append(line, `,"x":`...), x)
	line = appendOptional(append(line, `,"y":`...), y)
	return appendOptional(append(line, `,"z":`...), z)
}

func appendOptional(line []byte, v *float64) []byte {
	if v == nil {
		return append(line, "null"...)
	}
	return appendNumber(line, *v)
}

func appendNumber(line []byte, v float64) []byte {
	if size := math.Abs(v); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(line, v, 'e', -1, 64)
	}
	return strconv.AppendFloat(line, v, 'f', -1, 64)
}

// appendText escapes whatever could end a line or drive a terminal.
func appendText(line []byte, text string) []byte {
	if text == "" {
		return append(line, "null"...)
	}
	line = append(line, '"')
	for {
		plain := 0
		for plain < len(text) && isPlain[text[plain]] {
			plain++
		}
		line = append(line, text[:plain]...)
		if plain == len(text) {
			return append(line, '"')
		}
		r, size := utf8.DecodeRuneInString(text[plain:])
		line = appendRune(line, r)
		text = text[plain+size:]
	}
}

// isPlain marks the bytes that stand for themselves in a JSON string.
var isPlain = func() (plain [256]bool) {
	for b := ' '; b <= '~'; b++ {
		plain[b] = b != '"' && b != '\\'
	}
	return plain
}()

// appendRune is for one that isn't plain.
func appendRune(line []byte, r rune) []byte {
	switch {
	case r == '"' || r == '\\':
		return append(line, '\\', byte(r))
	case r < 0xa0 || r == 0x061c || r == 0x200e || r == 0x200f || 0x2028 <= r && r <= 0x202e || 0x2066 <= r && r <= 0x2069:
		return fmt.Appendf(line, `\u%04x`, r)
	default:
		return utf8.AppendRune(line, r)
	}
}
