package codec

import (
	"sync"
	"unicode/utf8"

	"github.com/coppice/coppice/events"
)

// nameCache interns names. A few levels, actors and components make up nearly all the text of a batch, and one that is
// in the cache costs neither an allocation nor a check of its UTF-8.
//
// It is direct-mapped: a name has one slot, and takes that over from whichever name was there.
type nameCache [256]string

var nameCaches = sync.Pool{New: func() any { return new(nameCache) }}

// intern returns text as a string, and reports whether it is UTF-8.
func (c *nameCache) intern(text []byte) (name string, ok bool) {
	if len(text) == 0 || len(text) > events.MaxNameBytes {
		return string(text), utf8.Valid(text)
	}
	// The hash reads only three bytes, since a collision costs no more than a miss.
	hash := byte(len(text))*97 + text[0]*31 + text[len(text)/2]*7 + text[len(text)-1]
	slot := &c[hash]
	if *slot != string(text) {
		if !utf8.Valid(text) {
			return "", false
		}
		*slot = string(text)
	}
	return *slot, true
}
