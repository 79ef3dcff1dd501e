package table

import (
	"strings"
	"unicode"

	"github.com/coppice/coppice/internal/base/source"
)

// maxRowRunes bounds how much an unclosed quote can draw into memory.
const maxRowRunes = 1 << 20

// cell is a cell's text without its quotes and padding.
type cell struct {
	text string
	at   source.Position
}

// splitter cuts rows into cells.
//
// No setting of encoding/csv reads the tables that people type. It refuses a quote
// inside a cell (12" pot) and padding around a quoted cell. With LazyQuotes, a padded
// or unclosed quote silently swallows the rows below it. With TrimLeadingSpace, a
// tab-separated row loses its empty cells. To mend a row for it, one has to find the
// row's cells first, which is all that the splitter does.
type splitter struct {
	text      *source.Reader
	separator rune
	cells     []cell
	runes     []rune
}

// row returns the next row, valid until the next call, or nil at the end.
func (s *splitter) row() ([]cell, error) {
	if s.text.Peek() == source.End {
		return nil, nil
	}
	s.cells = s.cells[:0]
	s.runes = s.runes[:0]
	for {
		s.skipPadding()
		at := s.text.Position()
		start := len(s.runes)
		err := s.cell()
		if err != nil {
			return nil, err
		}
		if len(s.runes)+len(s.cells) >= maxRowRunes {
			return nil, at.Errorf("the row is too long; is this file a table?")
		}
		s.cells = append(s.cells, cell{strings.TrimFunc(string(s.runes[start:]), isPadding), at})
		ending := s.text.Next()
		if ending != s.separator {
			return s.cells, nil
		}
	}
}

// cell adds one cell's characters to runes. A quote is special only at its start.
func (s *splitter) cell() error {
	if s.text.Peek() == '"' {
		return s.quoted()
	}
	for !s.atCellEnd() && len(s.runes) < maxRowRunes {
		s.runes = append(s.runes, s.text.Next())
	}
	return nil
}

func (s *splitter) quoted() error {
	opened := s.text.Position()
	s.text.Next()
	for {
		c := s.text.Next()
		if c == source.End || len(s.runes) >= maxRowRunes {
			return opened.Errorf("this quote is never closed; close it, or remove it")
		}
		if c == '"' {
			if s.text.Peek() != '"' {
				break
			}
			s.text.Next()
		}
		s.runes = append(s.runes, c)
	}
	s.skipPadding()
	if !s.atCellEnd() {
		return opened.Errorf(`text follows this cell's closing quote on line %d; write a quote inside a cell as ""`,
			s.text.Position().Line)
	}
	return nil
}

func (s *splitter) atCellEnd() bool {
	c := s.text.Peek()
	return c == s.separator || c == '\n' || c == source.End
}

func (s *splitter) skipPadding() {
	for !s.atCellEnd() && isPadding(s.text.Peek()) {
		s.text.Next()
	}
}

// isPadding takes in the invisible characters that come with pasted text.
func isPadding(c rune) bool {
	return unicode.IsSpace(c) || c == '\ufeff' || c == '\u200b'
}

func isBlank(row []cell) bool {
	for _, c := range row {
		if c.text != "" {
			return false
		}
	}
	return true
}
