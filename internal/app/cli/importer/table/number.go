package table

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Decimal is the mark between a number's whole part and its fraction.
type Decimal int

// The zero Decimal leaves it to the table to show which mark it uses.
const (
	Point Decimal = iota + 1
	Comma
)

// ParseDecimal reads "point", "comma", or nothing.
func ParseDecimal(name string) (Decimal, error) {
	for _, mark := range []Decimal{0, Point, Comma} {
		if mark.String() == name {
			return mark, nil
		}
	}
	return 0, fmt.Errorf("%q is not a decimal mark: use point or comma", name)
}

func (d Decimal) String() string { return [...]string{"", "point", "comma"}[d] }

// notation is how numbers are written with one decimal mark.
type notation struct {
	grouped *regexp.Regexp
	plain   *strings.Replacer
}

func newNotation(decimal, thousands string) notation {
	return notation{
		regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:[` + thousands + ` ']\d{3})+(?:[` + decimal + `]\d*)?$`),
		strings.NewReplacer(thousands, "", " ", "", "'", "", decimal, "."),
	}
}

var (
	notations  = [...]notation{Point: newNotation(".", ","), Comma: newNotation(",", ".")}
	typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", "'")
)

// read returns the value of text under this mark, if it has one.
func (d Decimal) read(text string) (float64, bool) {
	ungrouped := [...]string{Point: "0123456789+-eE.", Comma: "0123456789+-eE,"}[d]
	// Trimming also keeps out what only Go takes for a number: NaN, Inf and hexadecimal.
	if strings.Trim(text, ungrouped) != "" {
		if !mayBeGrouped(text) || !notations[d].grouped.MatchString(text) {
			return 0, false
		}
		text = notations[d].plain.Replace(text)
	}
	v, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return v, err == nil
}

// mayBeGrouped spares most numbers the regular expression.
func mayBeGrouped(text string) bool {
	mark := strings.IndexAny(text, ".,")
	return mark < 0 || len(text)-mark == 4 || strings.ContainsAny(text[mark+1:], "., '") || strings.ContainsAny(text[:mark], " '")
}

// numbers reads a table's numbers, and sees to it that they keep to one decimal mark.
type numbers struct {
	// given, if set, is the mark that the user named.
	given Decimal
	// For each mark, the first cell that can only be read with it, and the first
	// that was read with it although it may separate thousands, as in 1,234.
	proof, doubt [Comma + 1]cell
}

func (n *numbers) parse(c cell) (float64, error) {
	text := c.text
	if strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		text = typography.Replace(text)
	}
	if n.given != 0 {
		if v, ok := n.given.read(text); ok {
			return v, nil
		}
		return 0, fmt.Errorf("%.40q is not a number with a decimal %s; correct it, or --decimal", c.text, n.given)
	}
	withPoint, pointFits := Point.read(text)
	withComma, commaFits := Comma.read(text)
	mark, other, v := Point, Comma, withPoint
	if !pointFits || commaFits && strings.Contains(text, ",") {
		mark, other, v = Comma, Point, withComma
	}
	switch {
	case !pointFits && !commaFits:
		return 0, fmt.Errorf("%.40q is not a number; correct it, or remove the row", c.text)
	case pointFits && commaFits:
		if withPoint != withComma && n.doubt[mark].text == "" {
			n.doubt[mark] = c
		}
	case n.proof[other].text != "":
		return 0, fmt.Errorf("%q is written for a decimal %s, but %q on line %d for a %s; use one throughout",
			c.text, mark, n.proof[other].text, n.proof[other].at.Line, other)
	case n.proof[mark].text == "":
		n.proof[mark] = c
	}
	return v, nil
}

// settle refuses a doubtful number unless the table bears out how it was read.
// Without proof either way, semicolons speak for a decimal comma, and any other
// separator for a point.
func (n *numbers) settle(separator rune) error {
	mark := Point
	if n.proof[Comma].text != "" || n.proof[Point].text == "" && separator == ';' {
		mark = Comma
	}
	if doubt := n.doubt[Point+Comma-mark]; doubt.text != "" {
		return doubt.at.Errorf("the mark in %q may start a fraction or separate thousands; say which is the decimal mark with --decimal point or --decimal comma", doubt.text)
	}
	return nil
}
