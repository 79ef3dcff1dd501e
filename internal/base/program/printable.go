package program

import (
	"strconv"
	"strings"
	"unicode"
)

// Printable spells out whatever in text could drive a terminal or disguise a
// line: control characters, changes of direction and bytes that aren't UTF-8.
func Printable(text string) string {
	var safe strings.Builder
	for _, r := range strings.ToValidUTF8(text, "\ufffd") {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
