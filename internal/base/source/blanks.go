package source

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// oddSpaces look like a space or like nothing, and come with text that is pasted from a web page or a chat.
const oddSpaces = `[\x{a0}\x{2002}-\x{200b}\x{202f}\x{3000}]`

var (
	oddSpace = regexp.MustCompile(oddSpaces)
	// strayOddSpace stands at either end of a word, where YAML would pass over a space.
	strayOddSpace = regexp.MustCompile(`(?:^\s*-?|[\s:,\[{])(` + oddSpaces + `)|(` + oddSpaces + `)(?:[\s:,\]}#"']|$)`)
	// freeText is what may hold any character: a quoted text, or a comment.
	freeText     = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'|(?:^|\s)#.*`)
	indentingTab = regexp.MustCompile(`^[ -]*\t`)
)

// SpaceName names a character that only looks like a space. It is empty for any other.
func SpaceName(c rune) string {
	switch {
	case c == '\u00a0', c == '\u202f':
		return "a no-break space"
	case c == '\u200b':
		return "a zero-width space"
	case oddSpace.MatchString(string(c)):
		return "a typographic space"
	}
	return ""
}

// CheckYAMLSpaces refuses an odd space that stands for a plain one. YAML takes it for a letter, so it would
// lead to an error about something else, or silently become part of a name. The error quotes nothing of the text.
func CheckYAMLSpaces(text string) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !oddSpace.MatchString(line) {
			continue
		}
		masked := freeText.ReplaceAllStringFunc(line, func(free string) string {
			return strings.Repeat(`"`, len(free))
		})
		match := strayOddSpace.FindStringSubmatchIndex(masked)
		if match == nil {
			continue
		}
		start := max(match[2], match[4])
		c, _ := utf8.DecodeRuneInString(line[start:])
		at := Position{Line: number, Column: utf8.RuneCountInString(line[:start]) + 1}
		return at.Errorf("this is %s (%U), which YAML doesn't take for a space; "+
			"type a plain one, or put quotes around a name that holds it", SpaceName(c), c)
	}
	return nil
}

// BlameYAMLTab returns an error for the first tab that indents a line, if that is where a parser failed.
// Parsers name the line of the tab, or the one on which the value before it starts.
func BlameYAMLTab(text string, failedLine int) error {
	number := 0
	filled := 0
	for line := range strings.Lines(text) {
		number++
		if number < failedLine {
			continue
		}
		indent := indentingTab.FindString(line)
		if indent != "" {
			at := Position{Line: number, Column: len(indent)}
			return at.Errorf("this line is indented with a tab, which YAML forbids; indent with spaces")
		}
		if strings.TrimSpace(line) != "" {
			filled++
		}
		if filled == 2 {
			break
		}
	}
	return nil
}
