package table

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/coppice/coppice/internal/base/source"
)

const (
	separators = ",;\t|"
	// maxTitleLines is how many lines of text may stand above the header.
	maxTitleLines = 50
)

// separatorLine is how a file tells Excel its separator.
var separatorLine = regexp.MustCompile(`(?i)^"?sep=(.)"?[,;\t ]*$`)

// line is a line of text that may be the header.
type line struct {
	text   string
	number int
}

// split returns nothing if the line's quotes don't fit the separator.
func (l line) split(separator rune) []cell {
	s := splitter{text: source.NewReader(strings.NewReader(l.text)), separator: separator}
	cells, _ := s.row()
	for i := range cells {
		cells[i].at.Line = l.number
	}
	return cells
}

func readLine(text *source.Reader) line {
	number := text.Position().Line
	var runes []rune
	for c := text.Next(); c != '\n' && c != source.End && len(runes) < maxRowRunes; c = text.Next() {
		runes = append(runes, c)
	}
	return line{string(runes), number}
}

// findHeader reads up to the first line that names the columns of a place under
// one of the separators. It returns the lines of text above that too.
func findHeader(text *source.Reader, options Options) (*layout, []line, error) {
	var titles []line
	var nearest *layout
	candidates := separators
	for text.Peek() != source.End && len(titles) <= maxTitleLines {
		l := readLine(text)
		if match := separatorLine.FindStringSubmatch(l.text); match != nil {
			candidates = match[1]
			continue
		}
		if strings.Trim(l.text, separators+` "`) == "" {
			continue
		}
		var best *layout
		for _, separator := range candidates {
			if header := l.split(separator); len(header) > 0 {
				best = likelier(best, newLayout(header, separator, options))
			}
		}
		if best != nil && best.hasPlace() {
			return best, titles, cmp.Or(best.check(), best.checkTitles(titles))
		}
		nearest, titles = likelier(nearest, best), append(titles, l)
	}
	if nearest == nil {
		return nil, nil, source.Position{}.Errorf("there is no header; a table starts with one such as x,y,z,mesh")
	}
	return nil, nil, nearest.check()
}

// likelier prefers the header that has a place, then more known columns, then more columns.
func likelier(first, second *layout) *layout {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	if first.hasPlace() != second.hasPlace() {
		if first.hasPlace() {
			return first
		}
		return second
	}
	if cmp.Or(cmp.Compare(len(second.column), len(first.column)), cmp.Compare(second.width(), first.width())) > 0 {
		return second
	}
	return first
}

// checkTitles refuses a row of data above the header, where sorting a sheet can leave it.
func (l *layout) checkTitles(titles []line) error {
	index, ok := l.column[roleX]
	if !ok {
		return nil
	}
	for _, title := range titles {
		row := title.split(l.separator)
		if len(row) < l.width() || slices.ContainsFunc([]int{index, l.column[l.ground()]}, func(i int) bool {
			_, err := new(numbers).parse(row[i])
			return err != nil
		}) {
			continue
		}
		return row[0].at.Errorf("this row stands above the header on line %d; move the header to the top", l.header[0].at.Line)
	}
	return nil
}
