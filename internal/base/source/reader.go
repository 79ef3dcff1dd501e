// Package source reads text in the encodings that editors and spreadsheets save
// it in, and keeps count of where it is, for errors that point at their cause.
package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// End is what a Reader gives at the end of the text, and after an error.
const End rune = -1

const byteOrderMark = '\ufeff'

type charset int

const (
	asciiSoFar charset = iota
	utf8Bytes
	windows1252
	transcoded // From UTF-16 or UTF-32.
)

// Reader gives a text's characters one by one. It drops the byte-order mark and
// turns every kind of line end into '\n'.
type Reader struct {
	in      *bufio.Reader
	charset charset
	ahead   rune
	at      Position
	err     error
}

// NewReader reads UTF-8, UTF-16, UTF-32 or Windows-1252.
//
// golang.org/x/text does the decoding, but can't choose the encoding. Its BOMOverride
// takes UTF-32 for UTF-16, has one fallback for all the encodings that come without a
// mark, and lets damaged characters through.
func NewReader(in io.Reader) *Reader {
	r := &Reader{in: bufio.NewReader(in), at: Position{Line: 1, Column: 1}}
	head, err := r.in.Peek(4)
	r.fail(err)
	if bytes.Equal(head, []byte("PK\x03\x04")) || bytes.Equal(head, []byte("\xd0\xcf\x11\xe0")) {
		r.fail(Position{}.Errorf("this is a workbook or an archive, not text; save it as CSV"))
	}
	if wide := wideEncoding(head); wide != nil {
		r.in = bufio.NewReader(wide.NewDecoder().Reader(r.in))
		r.charset = transcoded
	}
	r.ahead = r.decode()
	for r.ahead == byteOrderMark {
		r.ahead = r.decode()
	}
	return r
}

// wideEncoding knows UTF-16 by its mark, or by the zero half of a first character in ASCII.
func wideEncoding(head []byte) encoding.Encoding {
	switch text := string(head); {
	case len(text) < 2:
		return nil
	case text == "\xff\xfe\x00\x00":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case text == "\x00\x00\xfe\xff":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case text[:2] == "\xff\xfe", text[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case text[:2] == "\xfe\xff", text[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// Peek returns the character that Next will.
func (r *Reader) Peek() rune { return r.ahead }

// Position is that of the character that Next will return.
func (r *Reader) Position() Position { return r.at }

// Next takes one character.
func (r *Reader) Next() rune {
	c := r.ahead
	switch c {
	case End:
		return End
	case '\n':
		r.at = Position{Line: r.at.Line + 1, Column: 1}
	default:
		r.at.Column++
	}
	r.ahead = r.decode()
	return c
}

// Rest takes all the characters that are left.
func (r *Reader) Rest() string {
	var rest strings.Builder
	for r.ahead != End {
		rest.WriteRune(r.Next())
	}
	return rest.String()
}

// SkipSpace passes over white space and returns the character after it. It also
// passes the byte-order marks that joining files leaves between them.
func (r *Reader) SkipSpace() rune {
	for r.ahead == ' ' || r.ahead == '\n' || r.ahead == '\t' || r.ahead == byteOrderMark {
		r.Next()
	}
	return r.ahead
}

// Err says why the text ended early, if it did. It comes before any complaint
// of a parser, which saw only a text that was cut short.
func (r *Reader) Err() error { return r.err }

// GuessNote tells the user what [Reader.Guessed] reports.
const GuessNote = "the text is not UTF-8, and was read as Windows-1252"

// Guessed reports whether the text was taken for Windows-1252, which can't be
// told from other code pages.
func (r *Reader) Guessed() bool { return r.charset == windows1252 }

func (r *Reader) fail(err error) rune {
	if r.err == nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return End
}

func (r *Reader) decode() rune {
	if r.err != nil {
		return End
	}
	b, err := r.in.ReadByte()
	switch {
	case err != nil:
		return r.fail(err)
	case b == 0:
		return r.fail(r.at.Errorf("a zero byte: the file is damaged, or is not text"))
	case b == '\r':
		// Two returns before a line feed come from writing CRLF in text mode on Windows.
		if next := r.peekBytes(2); bytes.HasPrefix(next, []byte("\n")) || string(next) == "\r\n" {
			return r.decode()
		}
		return '\n'
	case b == '\x1a' && len(r.peekBytes(1)) == 0:
		return End // DOS's end-of-file mark.
	case b < utf8.RuneSelf:
		return rune(b)
	}
	_ = r.in.UnreadByte() // It can't fail after ReadByte.
	return r.decodeBeyondASCII()
}

func (r *Reader) peekBytes(n int) []byte {
	next, err := r.in.Peek(n)
	r.fail(err)
	return next
}

// decodeBeyondASCII lets the first such character decide between UTF-8 and
// Windows-1252. It may come late in a large file, so a sample can't decide.
func (r *Reader) decodeBeyondASCII() rune {
	next := r.peekBytes(utf8.UTFMax)
	c, size := utf8.DecodeRune(next)
	found := utf8Bytes
	if size == 1 {
		c = charmap.Windows1252.DecodeByte(next[0])
		found = windows1252
	}
	if r.charset == asciiSoFar {
		r.charset = found
	}
	switch {
	case c == utf8.RuneError && r.charset != utf8Bytes:
		return r.fail(r.at.Errorf("a damaged character, or an unknown encoding; save the file as UTF-8"))
	case r.charset != transcoded && r.charset != found:
		return r.fail(r.at.Errorf("the file mixes UTF-8 with another encoding; save all of it as UTF-8"))
	}
	_, _ = r.in.Discard(size) // These bytes are buffered.
	return c
}
